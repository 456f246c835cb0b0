// Shows how one value differs from another, in lines that read like YAML. A policy is compared statement by statement.
import {el} from './dom.js';

/**
 * A line is pinned if a change cannot be understood without it, such as the effect of a statement that has changed.
 * @typedef {{sign: ' ' | '-' | '+', text: string, pinned?: boolean}} Line
 */

/** @type {(value: unknown) => value is Record<string, unknown>} */
const isMap = value => typeof value === 'object' && value !== null && !Array.isArray(value);

/** @param {unknown} value */
const isNested = value => typeof value === 'object' && value !== null && Object.keys(value).length > 0;

/**
 * opened reads the JSON in a text, since clouds keep policies as texts. Any other value stays as it is.
 * @param {unknown} value
 * @returns {unknown}
 */
function opened(value) {
  if (typeof value !== 'string' || !/^\s*\{/.test(value)) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

/**
 * same is blind to the order of keys.
 * @type {(a: unknown, b: unknown) => boolean}
 */
function same(a, b) {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, i) => same(item, b[i]));
  if (isMap(a) && isMap(b)) return Object.keys({...a, ...b}).every(key => same(a[key], b[key]));
  return a === b;
}

/**
 * scalar quotes a text that could be taken for something else, or that would break its line.
 * @param {unknown} value
 */
const scalar = value => typeof value === 'string' && /^\S(.*\S)?$/.test(value) && !/^(true|false|null|\*|[\d.]+)$/.test(value) ? value : JSON.stringify(value);

/** @type {(lines: Line[], first: string) => Line[]} */
const indented = (lines, first) => lines.map((line, i) => ({...line, text: (i === 0 ? first : '  ') + line.text}));

/**
 * whole writes a value with one sign on every line.
 * @param {unknown} value
 * @param {Line['sign']} sign
 * @returns {Line[]}
 */
function whole(value, sign) {
  if (Array.isArray(value) && isNested(value)) return value.flatMap(item => indented(whole(item, sign), '• '));
  if (isMap(value) && isNested(value)) return Object.entries(value).flatMap(([key, item]) => field(key, item, sign));
  return value === undefined ? [] : [{sign, text: scalar(value)}];
}

/** @type {(key: string, value: unknown, sign: Line['sign']) => Line[]} */
function field(key, value, sign) {
  if (value === undefined) return [];
  return isNested(value) ? [{sign, text: `${key}:`}, ...indented(whole(value, sign), '  ')] : [{sign, text: `${key}: ${scalar(value)}`}];
}

/**
 * likeness counts the fields in which two entries of a list agree. Entries with different names are not alike at all.
 * @type {(a: unknown, b: unknown) => number}
 */
function likeness(a, b) {
  if (!isMap(a) || !isMap(b) || a.name !== b.name) return 0;
  return Object.keys(a).filter(key => same(a[key], b[key])).length;
}

/**
 * compareLists pairs each entry with its equal, or else with the entry most like it.
 * @type {(from: unknown[], to: unknown[]) => Line[]}
 */
function compareLists(from, to) {
  const added = to.filter(item => !from.some(old => same(old, item)));
  const lines = from.flatMap(old => {
    if (to.some(item => same(old, item))) return indented(whole(old, ' '), '• ');
    const best = Math.max(0, ...added.map(item => likeness(old, item)));
    if (best === 0) return indented(whole(old, '-'), '• ');
    const [successor] = added.splice(added.findIndex(item => likeness(old, item) === best), 1);
    return indented(compare(old, successor), '• ');
  });
  lines.push(...added.flatMap(item => indented(whole(item, '+'), '• ')));
  // If only the order differs, that is the difference.
  return lines.some(line => line.sign !== ' ') ? lines : [...whole(from, '-'), ...whole(to, '+')];
}

/**
 * comparable reports whether two values can be compared part by part. A policy writes a list of one without the list.
 * @type {(a: unknown, b: unknown) => boolean}
 */
const comparable = (a, b) => a != null && b != null && (isMap(a) && isMap(b) || Array.isArray(a) || Array.isArray(b));

/**
 * compare lists the lines that lead from one value to another. undefined stands for no value.
 * @param {unknown} from
 * @param {unknown} to
 * @returns {Line[]}
 */
export function compare(from, to) {
  if (same(from, to)) return whole(from, ' ');
  if (!comparable(from, to)) return [...whole(from, '-'), ...whole(to, '+')];
  if (!isMap(from) || !isMap(to)) {
    const [before, after] = [[from].flat(), [to].flat()];
    return same(before, after) ? whole(to, ' ') : compareLists(before, after);
  }
  return Object.keys({...from, ...to}).flatMap(key => {
    if (same(from[key], to[key])) return field(key, from[key], ' ').map((line, i) => ({...line, pinned: i === 0}));
    if (!comparable(from[key], to[key])) return [...field(key, from[key], '-'), ...field(key, to[key], '+')];
    return [{sign: ' ', text: `${key}:`, pinned: true}, ...indented(compare(from[key], to[key]), '  ')];
  });
}

/** A longer run of unchanged lines is cut down to its two ends. */
const longestContext = 12;

/**
 * @param {Line[]} lines
 * @returns {Line[]}
 */
function abridged(lines) {
  const changes = lines.flatMap((line, i) => line.sign === ' ' ? [] : [i]);
  const reach = longestContext / 2;
  const kept = lines.map(({pinned}, i) => pinned || changes.length === 0 || changes.some(change => Math.abs(change - i) <= reach));
  return lines.flatMap((line, i) => {
    if (kept[i]) return [line];
    return i === 0 || kept[i - 1] ? [{sign: ' ', text: '…'}] : [];
  });
}

/** @param {Line[]} lines */
const show = lines => el('.lines', lines.map(({sign, text}) => {
  const depth = text.length - text.trimStart().length;
  const tag = {' ': 'div', '-': 'del', '+': 'ins'}[sign];
  return el(tag, el('span.sign', sign === '-' ? '− ' : `${sign} `), el('span', {style: `padding-left: ${depth}ch`}, text.trimStart()));
}));

/**
 * difference shows what becomes of a value. null stands for no value.
 * @param {string} path
 * @param {unknown} from
 * @param {unknown} to
 */
export const difference = (path, from, to) =>
  el('.difference', {key: path}, path && el('.mono.path', path), show(abridged(compare(opened(from ?? undefined), opened(to ?? undefined)))));

/**
 * outline shows a value as it is.
 * @param {unknown} value
 */
export const outline = value => el('.difference', show(whole(opened(value), ' ')));
