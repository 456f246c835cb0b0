// Talks to the server. Paths are relative, so the console also works under a proxy's prefix.
import {el} from './dom.js';

export const session = {caller: null, csrf: '', sandbox: false};

export async function call(method, path, body) {
  const response = await fetch(path, {
    method, body: body && JSON.stringify(body), headers: {'Berth-Csrf': session.csrf ?? '', 'Content-Type': 'application/json'},
  });
  const answer = response.status === 204 ? null : await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.detail), {status: response.status});
  return answer;
}

export const get = path => call('GET', path);

/** route`v1/clusters/${name}` escapes what is put into it. */
export const route = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export async function all(path) {
  const items = [];
  for (let cursor = ''; ;) {
    const page = await get(path + route`?limit=1000&cursor=${cursor}`);
    items.push(...page.items);
    if (!(cursor = page.nextCursor)) return items;
  }
}

const roles = ['viewer', 'operator', 'admin'];

export function notify(text) {
  Object.assign(document.querySelector('#notice'), {textContent: text, hidden: !text});
}

function confirmed(question, label) {
  const dialog = document.querySelector('dialog');
  dialog.replaceChildren(el('p', {id: 'question'}, question), el('.actions',
    el('button', {type: 'button', onclick: () => dialog.close('')}, 'Back'),
    el('button.primary', {type: 'button', onclick: () => dialog.close('yes')}, label)));
  dialog.returnValue = '';
  dialog.showModal();
  return new Promise(resolve => dialog.addEventListener('close', () => resolve(dialog.returnValue === 'yes'), {once: true}));
}

/** action is a button for those who have a role. If the request starts an operation, it leads there, unless the user has moved on. */
export function action(role, label, method, path, {body, question} = {}) {
  return roles.indexOf(session.caller.role) >= roles.indexOf(role) && el('button', {
    type: 'button',
    'data-action': label,
    onclick: async () => {
      if (question && !await confirmed(question, label)) return;
      const page = location.hash;
      try {
        const answer = await call(method, path, body);
        notify('');
        if (answer?.kind && location.hash === page) location.hash = route`#/operations/${answer.id}`;
        dispatchEvent(new Event('stale'));
      } catch (error) {
        notify(error.message);
      }
    },
  }, label);
}
