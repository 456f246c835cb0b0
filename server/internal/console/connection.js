// Keeps the server's event stream open for a page, and tells when it has gone quiet.
import {noteServerTime} from './time.js';

/** The server sends a pulse every two seconds. */
const silenceLimit = 5000;
const reconnectAfter = 1500;

/**
 * @typedef {object} Listener
 * @property {(signal: AbortSignal) => void} opening Called for each connection, with a signal for its end.
 * @property {(changed: boolean) => void} pulse The first pulse of a connection counts as a change.
 * @property {(why: string) => void} lost
 */

/**
 * listen follows some subjects until a signal ends that. It lets go while the tab is hidden, since a browser has only
 * six connections to a server for all its tabs.
 * @param {string[]} subjects
 * @param {AbortSignal} signal
 * @param {Listener} listener
 */
export function listen(subjects, signal, listener) {
  let connection = new AbortController();
  let timer = 0;
  const close = () => {
    clearTimeout(timer);
    connection.abort();
  };
  /** @param {string} why */
  const lose = why => {
    close();
    timer = setTimeout(open, reconnectAfter);
    listener.lost(why);
  };
  const expectPulse = () => {
    clearTimeout(timer);
    timer = setTimeout(lose, silenceLimit, 'The server does not answer');
  };
  const open = () => {
    close();
    if (document.hidden || signal.aborted) return;
    connection = new AbortController();
    const stream = new EventSource(`v1/events?${new URLSearchParams(subjects.map(subject => ['watch', subject]))}`);
    connection.signal.addEventListener('abort', () => stream.close());
    let first = true;
    stream.addEventListener('pulse', ({data}) => {
      /** @type {Api<'FleetEvent'>} */
      const pulse = JSON.parse(data);
      noteServerTime(pulse.time);
      expectPulse();
      listener.pulse(first || Boolean(pulse.changed));
      first = false;
    });
    stream.addEventListener('error', () => lose('The connection to the server is lost'));
    expectPulse();
    listener.opening(connection.signal);
  };
  document.addEventListener('visibilitychange', open, {signal});
  signal.addEventListener('abort', close);
  open();
}
