// Talks to the server. Paths are relative, so the console also works under a proxy's prefix.
import {el} from './dom.js';

export const session = {caller: null, csrf: '', sandbox: false};

async function exchange(method, path, body, etag) {
  const headers = {'Content-Type': 'application/json', ...session.csrf && {'Berth-Csrf': session.csrf}, ...etag && {'If-Match': etag}};
  const response = await fetch(path, {method, body: body && JSON.stringify(body), headers});
  const answer = response.status === 204 ? null : await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.detail), {status: response.status});
  return {answer, etag: response.headers.get('ETag')};
}

export const call = async (...request) => (await exchange(...request)).answer;
export const get = path => call('GET', path);

/** getVersioned adds the answer's ETag to it. */
export const getVersioned = path => exchange('GET', path).then(({answer, etag}) => ({...answer, etag}));

/** route`v1/clusters/${name}` escapes what is put into it. */
export const route = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** pageQuery is the query for a page of a list. The first has no cursor, and the server refuses an empty one. */
export const pageQuery = (limit, cursor) => `?${new URLSearchParams({limit, ...cursor && {cursor}})}`;

export async function all(path) {
  const items = [];
  for (let cursor = ''; ;) {
    const answer = await get(path + pageQuery(1000, cursor));
    items.push(...answer.items);
    if (!(cursor = answer.nextCursor)) return items;
  }
}

// A planner or an auditor is not listed, and so gets none of the buttons, which are all for the last two.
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
export function action(role, label, method, path, {body, question, etag} = {}) {
  return roles.indexOf(session.caller.role) >= roles.indexOf(role) && el('button', {
    type: 'button',
    'data-action': label,
    // A redraw keeps a button that looks the same, so the version that it acts on must be part of its look.
    'data-etag': etag,
    onclick: async () => {
      if (question && !await confirmed(question, label)) return;
      const page = location.hash;
      try {
        const answer = await call(method, path, body, etag);
        notify('');
        if (answer?.kind && location.hash === page) location.hash = route`#/operations/${answer.id}`;
        dispatchEvent(new Event('stale'));
      } catch (error) {
        notify(error.status === 412 ? 'Nothing was done, since the cluster has changed. Look at it again.' : error.message);
      }
    },
  }, label);
}
