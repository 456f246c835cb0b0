// Signs in, and shows the page that the address names. A page is an async function that returns its
// content; it is called again every few seconds.
import {call, get, notify, session} from './api.js';
import {badge, el, empty, heading} from './dom.js';
import {cluster} from './cluster.js';
import {fleet} from './fleet.js';
import {operation, operations} from './operations.js';
import {orphans} from './orphans.js';
import {rollout, rollouts} from './rollouts.js';

const pages = {clusters: [fleet, cluster], operations: [operations, operation], rollouts: [rollouts, rollout], orphans: [orphans]};
const main = document.querySelector('main');
const focusable = () => [...main.querySelectorAll('a, button, input, select, summary')];
let visit = new AbortController();

/** show replaces the parts of the page that have changed, and keeps the focus, the caret and what was unfolded. */
function show(content) {
  const page = el('div', content);
  const unfolded = [...main.querySelectorAll('details')].map(details => details.open);
  page.querySelectorAll('details').forEach((details, i) => { details.open = unfolded[i] ?? false; });
  const focused = document.activeElement;
  const [index, caret] = [focusable().indexOf(focused), [focused.selectionStart, focused.selectionEnd]];
  const [shown, parts] = [[...main.childNodes], [...page.childNodes]];
  if (shown.length !== parts.length) main.replaceChildren(...parts);
  else parts.forEach((part, i) => part.isEqualNode(shown[i]) || shown[i].replaceWith(part));
  if (index < 0 || focused.isConnected) return;
  // The focus must not land on another button than the one that the user chose.
  const key = node => node.id || node.getAttribute('href') || node.textContent;
  const same = [focusable()[index], ...focusable()].find(node => node && key(node) === key(focused)) ?? main;
  same.focus({preventScroll: true});
  if (caret[0] != null) same.setSelectionRange?.(...caret);
}

function signIn() {
  const input = el('input', {id: 'token', type: 'password', autocomplete: 'off', required: ''});
  const onsubmit = async event => {
    event.preventDefault();
    try {
      await begin(await call('POST', 'console/session', {token: input.value}));
    } catch (error) {
      notify(error.status === 401 ? 'That token is not valid.' : error.message);
    }
  };
  main.replaceChildren(el('form.card.sign-in', {onsubmit}, el('h1', 'Sign in'), el('label', {for: 'token'}, 'Token'), input,
    el('button.primary', 'Sign in'),
    el('p.muted', 'Use a token from ', el('code', 'berth tokens create'), ', or the one in ', el('code', 'admin-token'), ' in the data directory.')));
  input.focus();
}

function navigate() {
  visit.abort();
  const {signal} = visit = new AbortController();
  notify('');
  if (!session.caller) return signIn();
  const [path, query] = location.hash.slice(2).split('?');
  const [section, id] = (path || 'clusters').split('/');
  for (const item of document.querySelectorAll('nav a')) item.ariaCurrent = item.dataset.section === section ? 'page' : null;
  const page = Object.hasOwn(pages, section) && pages[section][id ? 1 : 0] || (() => empty('There is no such page.'));
  // redraw shows what the page has without asking the server. memory lasts as long as the visit.
  const context = {query: new URLSearchParams(query), signal, memory: {}, redraw: content => signal.aborted || show(content)};
  let timer, broken;
  const load = async () => {
    clearTimeout(timer);
    try {
      context.redraw(await page({...context, id: decodeURIComponent(id ?? '')}));
      if (broken) notify('');
      broken = false;
    } catch (error) {
      if (signal.aborted) return;
      if (error.status === 401) return begin({caller: null});
      broken = true;
      [403, 404].includes(error.status) ? show([heading('Not available'), empty(error.message)]) : notify(`This page may be out of date: ${error.message}`);
    }
    document.title = `${main.querySelector('h1')?.firstChild.textContent ?? ''} · berth${session.sandbox ? ' sandbox' : ''}`;
    clearTimeout(timer);
    if (!signal.aborted) timer = setTimeout(load, document.hidden ? 30000 : 3000);
  };
  addEventListener('stale', load, {signal});
  signal.addEventListener('abort', () => clearTimeout(timer));
  main.replaceChildren();
  main.focus({preventScroll: true});
  return load();
}

function begin(answer) {
  const {caller, sandbox} = Object.assign(session, answer);
  const signOut = () => call('DELETE', 'console/session').then(() => begin({caller: null}), error => notify(error.message));
  document.querySelector('#sandbox').hidden = !sandbox;
  document.querySelector('nav').hidden = !caller;
  document.querySelector('[data-section=rollouts]').hidden = Boolean(caller?.labels);
  document.querySelector('#who').replaceChildren(...caller ? [
    el('span', caller.name), badge('idle', caller.role), el('button', {type: 'button', onclick: signOut}, 'Sign out'),
  ] : []);
  return navigate();
}

document.querySelector('#skip').addEventListener('click', () => main.focus());
addEventListener('hashchange', navigate);
addEventListener('keydown', event => {
  const filter = document.querySelector('#filter');
  if (event.key === '/' && filter && event.target.tagName !== 'INPUT') {
    event.preventDefault();
    filter.focus();
  }
});
get('console/session').then(begin, error => notify(error.message));
