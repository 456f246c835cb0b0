// Words times and durations.
import {el} from './dom.js';

/** How far the server's clock is ahead of the browser's, in milliseconds. */
let skew = 0;

/** @param {string} time The server's time just now. */
export function noteServerTime(time) {
  skew = Date.parse(time) - Date.now();
}

/** now is by the server's clock, so that a phone with a wrong one does not take old knowledge for new. */
export const now = () => Date.now() + skew;

/** @param {number} milliseconds */
export function span(milliseconds) {
  const seconds = Math.max(milliseconds, 0) / 1000;
  if (seconds < 10) return `${seconds.toFixed(1)}s`;
  if (seconds < 90) return `${Math.round(seconds)}s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)}m`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)}h` : `${Math.round(seconds / 86400)}d`;
}

/** @param {string | undefined} time */
export function when(time) {
  if (!time) return null;
  const age = now() - Date.parse(time);
  let text = age < 0 ? `in ${span(-age)}` : `${span(age)} ago`;
  if (Math.abs(age) < 30_000) text = age < -2000 ? 'shortly' : 'just now';
  return el('time', {datetime: time, title: new Date(time).toLocaleString()}, text);
}

/** @param {string | number} time */
export const clock = time => new Date(time).toLocaleTimeString([], {hourCycle: 'h23'});
