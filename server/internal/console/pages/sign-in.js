import {byId, el} from '../dom.js';
import {callout} from '../widgets.js';

/**
 * @param {string} why Why the user must sign in again, or empty.
 * @param {(token: string) => void} signIn
 */
export function signInForm(why, signIn) {
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    signIn(/** @type {HTMLInputElement} */ (byId('token')).value);
  };
  return el('form.card.sign-in', {onsubmit},
    el('h1', 'Sign in'),
    why && callout('warn', why),
    el('label', {for: 'token'}, 'Token'),
    el('input', {id: 'token', type: 'password', autocomplete: 'off', required: true}),
    el('button.primary', 'Sign in'),
    el('p.muted', 'Use a token from ', el('code', 'berth tokens create'), ', or the one in ', el('code', 'admin-token'), ' in the data directory.'));
}
