// Keeps track of who is signed in, and shows the page that the address names.
import {forgetAction, notify} from './actions.js';
import {call, get, messageOf, problemOf, session} from './api.js';
import {byId, draw, el} from './dom.js';
import {forgetDrafts} from './editor.js';
import {cluster} from './pages/cluster.js';
import {fleet, lastFleetAddress} from './pages/fleet.js';
import {history} from './pages/history.js';
import {newPlan} from './pages/new-plan.js';
import {newRollout} from './pages/new-rollout.js';
import {operation} from './pages/operation.js';
import {operations} from './pages/operations.js';
import {orphans} from './pages/orphans.js';
import {plan, plans} from './pages/plans.js';
import {pool, pools} from './pages/pools.js';
import {rollout, rollouts} from './pages/rollouts.js';
import {signInForm} from './pages/sign-in.js';
import {PageVisit, showTrouble} from './visit.js';
import {badge, empty, heading} from './widgets.js';

/** The pages, by their addresses. A star stands for a name or an ID. */
const pages = new Map(Object.entries({
  clusters: fleet, 'clusters/*': cluster, 'clusters/*/history': history,
  operations, 'operations/*': operation,
  plans, 'plans/new': newPlan, 'plans/*': plan,
  rollouts, 'rollouts/new': newRollout, 'rollouts/*': rollout,
  pools, 'pools/*': pool,
  orphans,
}));

const sections = {clusters: 'Fleet', operations: 'Operations', plans: 'Plans', rollouts: 'Rollouts', pools: 'Pools', orphans: 'Orphans'};

/** @returns {Page} */
const noSuchPage = () => ({
  title: 'Not available', watch: ['pools'],
  load: async () => () => [heading('Not available', null), empty('There is no such page. ', el('a', {href: '#/'}, 'Go to the fleet'))],
});

const sessionEnded = 'Your session has ended: it expired, its token was revoked, or you signed out in another tab. Sign in again to return to this page.';
const retryAfter = 2000;
const main = byId('main');
/** The tabs of one browser share a cookie, and so must tell each other when it changes. */
const otherTabs = new BroadcastChannel('session');
let visit = new AbortController();
/** known is false until the server has first said who is signed in. */
let known = false;
let checking = false;
let whySignedOut = '';
/** Who was last signed in here. */
let lastCaller = '';

function address() {
  const [path, query] = location.hash.slice(2).split('?');
  const [section, escaped, ...rest] = (path || 'clusters').split('/');
  const page = pages.get(path || 'clusters') ?? pages.get([section, '*', ...rest].join('/'));
  const id = new URLSearchParams(`id=${escaped ?? ''}`).get('id') ?? ''; // Unlike decodeURIComponent, it puts up with a stray %.
  return {section, id, query: new URLSearchParams(query), page: path.includes('/') && !id ? undefined : page};
}

/** @param {string} current */
function drawHeader(current) {
  const {caller, sandbox} = session;
  byId('sandbox').hidden = !sandbox;
  draw(byId('sections'), caller && Object.entries(sections).map(([section, title]) =>
    el('a', {id: `to-${section}`, href: section === 'clusters' ? lastFleetAddress() : `#/${section}`, 'aria-current': section === current && 'page'}, title)));
  draw(byId('who'), caller && [el('span', caller.name), badge('idle', caller.role), el('button', {type: 'button', onclick: signOut}, 'Sign out')]);
}

/** @param {string} title */
function setTitle(title) {
  document.title = `${title} · berth${session.sandbox ? ' sandbox' : ''}`;
}

function navigate() {
  if (!known) return;
  visit.abort();
  visit = new AbortController();
  forgetAction();
  showTrouble(null);
  draw(main, null);
  const {section, id, query, page} = address();
  drawHeader(section);
  if (!session.caller) {
    setTitle('Sign in');
    draw(main, signInForm(whySignedOut, signIn));
    byId('token').focus();
    return;
  }
  const begun = new PageVisit(page ?? noSuchPage, {id, query, signal: visit.signal, checkSession});
  setTitle(begun.title);
  main.focus({preventScroll: true});
  begun.begin();
}

/**
 * @param {Session} answer
 * @param {string} why Shown if nobody is signed in.
 */
function adopt(answer, why) {
  const same = known && JSON.stringify(answer.caller) === JSON.stringify(session.caller);
  known = true;
  Object.assign(session, {csrf: ''}, answer);
  if (same) return;
  if (answer.caller) {
    if (lastCaller !== JSON.stringify(answer.caller)) forgetDrafts();
    lastCaller = JSON.stringify(answer.caller);
  }
  whySignedOut = why;
  navigate();
}

/** checkSession asks who is signed in. Until the first answer, it goes on asking. */
async function checkSession() {
  if (checking) return;
  checking = true;
  const asked = visit;
  try {
    /** @type {Session} */
    const answer = await get('console/session');
    // An answer from before the user signed in or out here no longer holds.
    if (!known || asked === visit) adopt(answer, answer.ended || session.caller ? sessionEnded : '');
  } catch (error) {
    if (problemOf(error)?.status === 401) {
      adopt({caller: null, sandbox: session.sandbox}, messageOf(error));
    } else if (!known) {
      showTrouble(`${messageOf(error)}. The console keeps trying.`);
      draw(main, [heading('Not connected', null), empty('This page will load once the server answers.')]);
      setTimeout(checkSession, retryAfter);
    }
  }
  checking = false;
}

/** @param {string} token */
async function signIn(token) {
  try {
    adopt(await call('POST', 'console/session', {body: JSON.stringify({token})}), '');
    otherTabs.postMessage('changed');
  } catch (error) {
    notify(messageOf(error).startsWith('send a valid token') ? 'That token is not valid.' : messageOf(error));
  }
}

async function signOut() {
  try {
    await call('DELETE', 'console/session');
    forgetDrafts();
    adopt({caller: null, sandbox: session.sandbox}, '');
    otherTabs.postMessage('changed');
  } catch (error) {
    notify(`You are still signed in. ${messageOf(error)}.`);
  }
}

byId('skip').addEventListener('click', () => main.focus());
otherTabs.addEventListener('message', checkSession);
addEventListener('hashchange', navigate);
addEventListener('keydown', event => {
  const typing = event.target instanceof HTMLInputElement || event.target instanceof HTMLTextAreaElement;
  const filter = document.getElementById('filter');
  if (event.key === '/' && filter && !typing) {
    event.preventDefault();
    filter.focus();
  }
});
draw(main, empty('Connecting…'));
checkSession();
