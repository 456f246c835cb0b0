// The small parts that pages are made of.
import {query, route} from './api.js';
import {el} from './dom.js';

/**
 * each is map for a list that the server may leave out.
 * @template T, U
 * @param {T[] | null | undefined} list
 * @param {(item: T, index: number) => U} view
 */
export const each = (list, view) => (list ?? []).map(view);

/** @param {unknown[] | null | undefined} list */
export const any = list => Boolean(list?.length);

/** @type {(section: string, id: string, text?: Content) => View} */
export const link = (section, id, text = id) => el('a', {href: route`#/${section}/${id}`}, text);

/** @type {(tone: Tone, text: string) => View} */
export const badge = (tone, text) => el(`span.badge.${tone}`, text);

/** @type {(tone: Tone, ...content: Content[]) => View} */
export const callout = (tone, ...content) => el(`.callout.${tone}`, content);

/** @type {(text: Content) => View} */
export const mono = text => el('span.mono', text);

/** @type {(...content: Content[]) => View} */
export const muted = (...content) => el('span.muted', content);

/** @type {(...content: Content[]) => View} */
export const empty = (...content) => el('p.empty', content);

/** @param {Record<string, string> | undefined} map */
export const chips = map => Object.entries(map ?? {}).map(([key, value]) => el('span.chip', {key}, `${key}=${value}`));

/** @type {(n: number, noun: string) => string} */
export const count = (n, noun) => `${n.toLocaleString('en')} ${noun}${n === 1 ? '' : 's'}`;

/**
 * shortID is the end of a plan's or a rollout's ID, which is the part that differs.
 * @param {string} id
 */
export const shortID = id => id.slice(-8);

/**
 * typeName is the last part of a resource's type.
 * @param {string} token
 */
export const typeName = token => token.slice(token.lastIndexOf(':') + 1);

/** @type {Record<string, Tone>} */
const stateTones = {
  succeeded: 'good', applied: 'good', failed: 'bad', refused: 'bad', paused: 'warn', aborted: 'warn', cancelled: 'warn', stale: 'warn',
  cancelling: 'warn', running: 'busy', queued: 'busy', planning: 'busy', checking: 'busy', applying: 'busy',
};

/** @param {string} name */
export const stateTone = name => stateTones[name] ?? 'idle';

/** @param {string} name */
export const state = name => badge(stateTone(name), name);

/** @type {Record<string, Tone>} */
const healthTones = {stalled: 'bad', failing: 'bad', attention: 'warn', changing: 'busy', paused: 'idle', ready: 'good'};

/** @param {string} health */
export const healthTone = health => healthTones[health] ?? 'idle';

/** @param {Api<'ClusterHealth'>} cluster */
export const healthBadges = ({health, title, paused}) => [badge(healthTone(health), title), ' ', paused && health !== 'paused' && badge('idle', 'Paused')];

/** @param {{cloud?: string, region?: string}} placed */
export const place = ({cloud, region}) => `${cloud} · ${region}`;

/** @type {(title: Content, ...content: Content[]) => View} */
export const card = (title, ...content) => el('section.card', el('h2', title), content);

/** @type {(title: Content, ...content: Content[]) => View} */
export const fold = (title, ...content) => el('details.card', el('summary', title), content);

/** @type {(title: Content, subtitle: Content, ...actions: Content[]) => View} */
export const heading = (title, subtitle, ...actions) => el('.heading', el('div', el('h1', title), el('p.muted', subtitle)), el('.actions', actions));

/**
 * code is text that keeps its lines, and scrolls sideways, by keyboard too.
 * @param {string} text
 */
export const code = text => el('pre', {tabindex: 0}, text);

/**
 * table has a row for each item. On a narrow screen each row becomes a block, with each cell under its header.
 * @template T
 * @param {string[]} headers
 * @param {T[] | null | undefined} items
 * @param {(item: T) => string} keyOf
 * @param {(item: T) => Content[]} cellsOf
 */
export function table(headers, items, keyOf, cellsOf) {
  return el('table',
    el('thead', el('tr', headers.map(header => el('th', {scope: 'col'}, header)))),
    el('tbody', each(items, item => el('tr', {key: keyOf(item)}, cellsOf(item).map((cell, i) => {
      const shows = [cell].flat(3).some(part => part || part === 0);
      return el('td', {'data-label': headers[i]}, shows && el('div', [cell]));
    })))));
}

/**
 * pager leads from one page of a list to the next, and back to the first. It keeps the rest of the address.
 * @param {URLSearchParams} parameters
 * @param {string | null} next
 */
export function pager(parameters, next) {
  const path = location.hash.split('?')[0] || '#/';
  /** @type {(cursor: string | null, text: string) => View} */
  const to = (cursor, text) => el('a.button', {href: path + query({...Object.fromEntries(parameters), cursor})}, text);
  return el('.actions', parameters.has('cursor') && to(null, 'First page'), next && to(next, 'Next page'));
}

/**
 * tile is a count that can be pressed, to list only what it counts.
 * @param {{title: string, n: number, tone: Tone, pressed: boolean, onclick: () => void}} options
 */
export const tile = ({title, n, tone, pressed, onclick}) =>
  el(`button.tile.${n > 0 ? tone : 'idle'}`, {key: title, type: 'button', 'aria-pressed': String(pressed), onclick}, el('b', n.toLocaleString('en')), ' ', title);

/**
 * meter shows the shares of a whole. The text beside it must say the same.
 * @param {number} whole
 * @param {[Tone, number][]} shares
 */
export const meter = (whole, shares) => el('.track.meter', shares.map(([tone, n]) => el(`.bar.${tone}`, {style: `width: ${100 * n / Math.max(whole, 1)}%`})));

/**
 * narrow changes a parameter of the address, goes back to the list's first page, and loads that.
 * @param {Visit} visit
 * @param {string} name
 * @param {string} value
 */
export function narrow(visit, name, value) {
  visit.query.set(name, value);
  visit.query.delete('cursor');
  history.replaceState(null, '', (location.hash.split('?')[0] || '#/') + query(Object.fromEntries(visit.query)));
  return visit.reload();
}

/**
 * growing returns a function that draws the start of a long list, with a button for more.
 * @param {Visit} visit
 * @param {number} step
 */
export function growing(visit, step) {
  let shown = step;
  const onclick = () => {
    shown += step;
    visit.redraw();
  };
  /** @type {<T>(items: T[], view: (items: T[]) => Content) => Content} */
  return (items, view) => [view(items.slice(0, shown)), items.length > shown && el('button.more', {type: 'button', onclick}, `Show more (${items.length - shown} left)`)];
}
