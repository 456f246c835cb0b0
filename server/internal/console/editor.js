// A form in which the user types a document. The draft outlasts a visit to another page, and a session that expires.
import {el} from './dom.js';

/** @typedef {{text: string, message: string}} Draft */

/** @type {Map<string, Draft>} */
const drafts = new Map();

/**
 * draftOf returns the draft with a name, which its form then keeps up to date.
 * @param {string} name
 * @param {string} text What a new draft holds.
 */
export function draftOf(name, text) {
  const draft = drafts.get(name) ?? {text, message: ''};
  drafts.set(name, draft);
  return draft;
}

/** forgetDrafts keeps what one person has typed from the next. */
export const forgetDrafts = () => drafts.clear();

/**
 * editor returns a function that draws the fields of a draft.
 * @param {Draft} draft
 * @param {string} label
 * @param {() => void} [onedit]
 * @returns {() => Content}
 */
export function editor(draft, label, onedit) {
  const first = {...draft}; // The browser keeps what is typed after this.
  /** @param {keyof Draft} field */
  const keep = field => (/** @type {InputEvent} */ event) => {
    draft[field] = /** @type {HTMLInputElement} */ (event.target).value;
    onedit?.();
  };
  return () => el('.fields',
    el('label', {for: 'document'}, label),
    el('textarea', {id: 'document', rows: 12, wrap: 'off', spellcheck: 'false', autocapitalize: 'off', autocorrect: 'off', oninput: keep('text')}, first.text),
    el('label', {for: 'message'}, 'Why, for the history (optional)'),
    el('input', {id: 'message', value: first.message, oninput: keep('message')}));
}
