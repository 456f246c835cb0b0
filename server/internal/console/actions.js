// Buttons that ask the server for something, and the questions that come before.
import {messageOf, problemOf} from './api.js';
import {byId, draw, el} from './dom.js';
import {each} from './widgets.js';

const dialog = /** @type {HTMLDialogElement} */ (byId('dialog'));

/** @type {{button: HTMLElement, basis: string | undefined} | null} The action that is under way, if any. */
let current = null;

/** @param {Content} content Nothing takes the notice away. */
export function notify(content) {
  const dismiss = () => {
    notify(null);
    byId('main').focus({preventScroll: true});
  };
  draw(byId('notice'), content && el('.banner', el('div', {tabindex: 0}, content), el('button', {type: 'button', onclick: dismiss}, 'Dismiss')));
}

/**
 * faults words a refusal, with a line for each of its faults.
 * @param {unknown} error
 * @returns {Content}
 */
export function faults(error) {
  const list = problemOf(error)?.errors;
  if (!list?.length) return messageOf(error);
  return el('ul', each(list, ({line, field, message}) => el('li', line ? `line ${line}: ` : '', field && `${field}: `, message)));
}

/**
 * deliberate leaves out the second click of a double click, which would land on whatever the first has put there.
 * @param {(event: MouseEvent) => unknown} handle
 */
const deliberate = handle => (/** @type {MouseEvent} */ event) => event.detail > 1 || handle(event);

/**
 * ask puts a question, and resolves to true if the user agrees. The focus begins on Back.
 * @param {string} label
 * @param {string} question
 * @param {Content} [details]
 * @returns {Promise<boolean>}
 */
export function ask(label, question, details) {
  draw(dialog, [
    el('h2', {id: 'question'}, question),
    details && el('.details', {tabindex: 0, role: 'group', 'aria-label': 'Details'}, details),
    el('.actions',
      el('button', {type: 'button', autofocus: true, onclick: deliberate(() => dialog.close(''))}, 'Back'),
      el('button.primary', {type: 'button', onclick: deliberate(() => dialog.close('yes'))}, label)),
  ]);
  dialog.returnValue = '';
  dialog.showModal();
  return new Promise(resolve => dialog.addEventListener('close', () => resolve(dialog.returnValue === 'yes'), {once: true}));
}

/** withdrawQuestion takes back an open question if its button has gone, or now stands for something else. It follows every redraw. */
export function withdrawQuestion() {
  if (!dialog.open || current?.button.isConnected && current.button.dataset.basis === current.basis) return;
  dialog.close('');
  notify('Nothing was done, since what you were asked about has changed. Look at it again.');
}

/** forgetAction ends what belonged to a page that the user has left. */
export function forgetAction() {
  dialog.close('');
  current = null;
  notify(null);
}

/** @param {unknown} error */
function explain(error) {
  const problem = problemOf(error);
  if (!problem) return `${messageOf(error)}. The request may have been carried out all the same, so look before you repeat it.`;
  return problem.code === 'PreconditionFailed' ? 'Nothing was done, since the cluster has changed. Look at it again.' : faults(error);
}

/**
 * @typedef {object} Action
 * @property {string} label
 * @property {string} [question] Asked first, with the details.
 * @property {Content} [details]
 * @property {unknown} [basis] What the question is about. The question is withdrawn if this changes.
 * @property {boolean} [primary]
 * @property {() => Promise<string | undefined>} send Makes the request, and may return the address to go on to.
 */

/**
 * action is a button that makes one request at a time.
 * @param {Visit} visit
 * @param {Action} action
 */
export function action(visit, {label, question, details, basis, primary, send}) {
  const perform = async () => {
    if (question && !await ask(label, question, details) || visit.signal.aborted) return;
    try {
      const next = await send();
      if (next && !visit.signal.aborted) location.hash = next;
      else await visit.reload();
    } catch (error) {
      // A failure is told even if the user has moved on.
      notify(visit.signal.aborted ? [`${label} failed: `, explain(error)] : explain(error));
      await visit.reload();
    }
  };
  const onclick = deliberate(async event => {
    if (current) return;
    const button = /** @type {HTMLElement} */ (event.currentTarget);
    const mine = {button, basis: button.dataset.basis};
    current = mine;
    notify(null);
    button.ariaDisabled = 'true';
    await perform();
    button.ariaDisabled = null;
    if (current === mine) current = null;
  });
  return el(primary ? 'button.primary' : 'button', {key: label, type: 'button', 'data-action': label, 'data-basis': JSON.stringify(basis), onclick}, label);
}

/**
 * allows reports whether the server has said that the caller may ask for something.
 * @param {{allowed?: string[] | null}} subject
 * @param {string} verb
 */
export const allows = (subject, verb) => Boolean(subject.allowed?.includes(verb));
