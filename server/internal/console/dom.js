// Builds elements. Every string becomes a text node, so nothing from a spec or a cloud is ever parsed as markup.

/** el('td.muted', {title: 'x'}, child, ...). Children may be nested lists, and those that are falsy are left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const node = document.createElement(tag || 'div');
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith('on') || name === 'style') {
        name === 'style' ? Object.assign(node.style, value) : node.addEventListener(name.slice(2), value);
      } else if (value !== false && value != null) {
        node.setAttribute(name, value);
      }
    }
  }
  node.append(...children.flat(Infinity).filter(child => child || child === 0));
  return node;
}

export const link = (section, id, text = id) => el('a', {href: `#/${section}/${encodeURIComponent(id)}`}, text);
export const badge = (tone, text) => el(`span.badge.${tone}`, text);
export const chips = map => Object.entries(map ?? {}).map(([key, value]) => el('span.chip', `${key}=${value}`));
export const lines = list => (list ?? []).map(text => el('div.mono', text));
export const count = (n, noun) => `${n} ${noun}${n === 1 ? '' : 's'}`;
export const empty = text => el('p.empty', text);

const tones = {
  succeeded: 'good', failed: 'bad', refused: 'bad', paused: 'warn', aborted: 'warn', running: 'busy', queued: 'busy',
};
export const state = name => badge(tones[name] ?? 'idle', name);

export function card(title, ...content) {
  return el('section.card', el('h2', title), content);
}

export function heading(title, subtitle, ...actions) {
  return el('.heading', el('div', el('h1', title), subtitle && el('p.muted', subtitle)), el('.actions', actions));
}

export function table(headers, rows) {
  return el('.scroll', el('table',
    el('thead', el('tr', headers.map(header => el('th', {scope: 'col'}, header)))),
    el('tbody', rows.map(cells => el('tr', cells.map(cell => el('td', [cell])))))));
}

export function span(ms) {
  const seconds = Math.max(ms, 0) / 1000;
  if (seconds < 10) return `${seconds.toFixed(1)}s`;
  if (seconds < 90) return `${Math.round(seconds)}s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)}m`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)}h` : `${Math.round(seconds / 86400)}d`;
}

/** when is coarse, so that a page that has not changed renders the same. */
export function when(time) {
  if (!time) return '';
  const ms = Date.now() - new Date(time);
  const text = Math.abs(ms) < 90000 ? (ms < -1000 ? 'shortly' : 'just now') : ms < 0 ? `in ${span(-ms)}` : `${span(ms)} ago`;
  return el('time', {datetime: time, title: new Date(time).toLocaleString()}, text);
}

/** typeName turns aws:ec2/vpc:Vpc into Vpc. */
export const typeName = token => token.split(':').pop();

/** shortID keeps the end of an Azure ID or an ARN, with the whole as its tooltip. */
export const shortID = id => id && el('span.mono', {title: id}, id.startsWith('/') || id.startsWith('arn:') ? id.split('/').pop() : id);
