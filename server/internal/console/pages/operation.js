// One operation, live: what it found or would change, a timeline of its steps, and its log.
import {action, allows} from '../actions.js';
import {get, route} from '../api.js';
import {driftList, effectList, stepList} from '../changes.js';
import {el} from '../dom.js';
import {clock, now, span, when} from '../time.js';
import {any, badge, callout, card, count, empty, heading, link, mono, muted, table, typeName} from '../widgets.js';
import {abandoned, changes, live, started, stateOf, took} from './operations.js';

const eventTypes = ['started', 'step-started', 'step-done', 'step-failed', 'info', 'warning', 'error', 'finished'];
/** How often the bars of a live operation grow, in milliseconds. */
const frame = 250;

/** @typedef {{event: number, step: Api<'Step'>, start: number, end?: number, tone: Tone}} Bar */

/**
 * bars pairs each step's start with its end. A step that never ended was cut off.
 * @param {Api<'Event'>[]} events
 */
function bars(events) {
  /** @type {Bar[]} */
  const list = [];
  for (const {id, type, time, step} of events) {
    const at = Date.parse(time);
    const open = list.filter(bar => bar.end === undefined && (!step || bar.step.name === step.name));
    if (step && (type === 'step-started' || open.length === 0)) {
      list.push({event: id, step, start: at, tone: 'busy'});
      open.unshift(list[list.length - 1]);
    }
    if (step && type !== 'step-started') Object.assign(open[0], {step, end: at, tone: type === 'step-done' ? 'good' : 'bad'});
    if (type === 'started' || type === 'finished') {
      for (const bar of open) Object.assign(bar, {end: at, tone: 'warn'});
    }
  }
  return list;
}

/** @param {Bar[]} list */
function timeline(list) {
  const words = {busy: 'running', good: 'done', bad: 'failed', warn: 'cut off', idle: ''};
  const from = list[0].start;
  const length = Math.max(...list.map(bar => bar.end ?? now()), from + 1) - from;
  /** @param {number} milliseconds */
  const share = milliseconds => `${100 * milliseconds / length}%`;
  return el('.timeline', table(['Resource', 'Step', 'Progress', 'Took'], list, bar => String(bar.event), ({step, start, end = now(), tone}) => [
    [step.name, ' ', muted(typeName(step.type)), step.id && el('.mono.muted', step.id)],
    el('span.nowrap', step.op, ' ', badge(tone, words[tone])),
    el('.track', el(`.bar.${tone}`, {style: `margin-left: ${share(start - from)}; width: ${share(end - start)}`})), span(end - start),
  ]));
}

/**
 * previewResult is what a preview says would change, with the old and the new values.
 * @param {Api<'Operation'>} op
 * @returns {Content}
 */
export function previewResult(op) {
  if (op.state !== 'succeeded') return empty(live(op) ? 'berth is comparing with the cloud.' : 'The preview has no result.');
  return [
    any(op.effects) && [el('h3', 'What it means'), effectList(op.effects)],
    any(op.steps) ? [el('h3', `Steps: ${changes(op)}`), stepList(op.steps)] : empty('No resource would change.'),
  ];
}

/** @param {Api<'Operation'>} op */
function findings(op) {
  if (live(op)) return empty('berth is reading the cloud.');
  const drifted = op.conditions?.find(({type}) => type === 'Drifted');
  if (op.state !== 'succeeded') return [el('p', 'The refresh did not finish, so the cloud may have drifted in ways that it did not see.'), driftList(op.drift)];
  return [callout(drifted?.status === 'False' ? 'good' : 'warn', drifted?.status === 'True' && el('strong', 'The cloud has drifted. '), drifted?.message), driftList(op.drift)];
}

/** @type {(op: Api<'Operation'>, events: Api<'Event'>[]) => View} */
function work(op, events) {
  if (op.kind === 'preview') return card('What would change', previewResult(op));
  if (op.kind === 'refresh') return card('What it found', findings(op));
  const list = bars(events);
  const title = changes(op) ? `Resources: ${changes(op)}` : 'Resources';
  if (any(list)) return card(title, timeline(list));
  return card(title, any(op.steps) ? stepList(op.steps) : empty(live(op) ? 'No step has begun yet.' : 'No resource was changed.'));
}

/** @param {Api<'Operation'>} op */
function cancellation(op) {
  if (live(op)) return `${op.cancelledBy} has asked to cancel this. berth starts no further step, and waits for those in flight.`;
  return op.state === 'cancelled' ? `${op.cancelledBy} cancelled this. Nothing was rolled back.` : `${op.cancelledBy} asked to cancel this, but it had ended by then.`;
}

/** @param {Api<'Operation'>} op */
const leftInTheCloud = op => card('Left in the cloud',
  any(abandoned(op)) && callout('warn', `berth no longer manages ${count(abandoned(op).length, 'resource')} that it made. They may go on being billed.`),
  table(['Resource', 'Type', 'ID', 'Why'], op.left, ({name, id}) => `${name} ${id}`, ({name, type, id, owned}) =>
    [el('strong', name), typeName(type), mono(id), owned ? badge('warn', 'no longer managed') : badge('idle', 'borrowed')]));

/** @param {Api<'Event'>[]} events */
const log = events => el('.log', {role: 'log'}, events.filter(event => !event.step).map(({id, type, time, message}) =>
  el(type === 'error' ? '.bad' : type === 'warning' ? '.warn' : 'div', {key: id}, el('time.muted', clock(time)), el('span', message))));

/** @type {(visit: Visit, op: Api<'Operation'>, events: Api<'Event'>[]) => Content} */
const view = (visit, op, events) => [
  heading([`${op.kind} of ${op.cluster} `, stateOf(op)],
    [link('clusters', op.cluster), ` · generation ${op.generation} · attempt ${op.attempt} · asked for by ${op.requestedBy} `, when(op.createdAt), took(op) && ` · took ${took(op)}`],
    allows(op, 'cancel') && action(visit, {
      label: 'Cancel', question: `Cancel this ${op.kind} of ${op.cluster}?`, details: 'Steps in flight finish first, and nothing is rolled back.',
      send: () => started('POST', route`v1/operations/${op.id}/cancel`).then(() => undefined),
    })),
  op.error && callout('bad', el('strong', `${op.error.code}. `), op.error.message),
  op.cancelledBy && callout('warn', cancellation(op)),
  op.supersededBy && callout('idle', 'Superseded by ', link('operations', op.supersededBy, 'a later operation')),
  any(op.left) && leftInTheCloud(op),
  work(op, events),
  card('Log', log(events)),
];

/**
 * @param {Visit} visit
 * @returns {Page}
 */
export function operation(visit) {
  const path = route`v1/operations/${visit.id}`;
  /** @type {Api<'Event'>[]} */
  const events = [];

  /** @param {AbortSignal} signal */
  const follow = signal => {
    if (events.at(-1)?.type === 'finished') return;
    const stream = new EventSource(`${path}/events`);
    const ticker = setInterval(() => visit.redraw(), frame);
    const stop = () => {
      stream.close();
      clearInterval(ticker);
    };
    signal.addEventListener('abort', stop);
    /** @param {MessageEvent<string | undefined>} message */
    const receive = ({data}) => {
      // A broken connection is an event named error too, with no data. The browser resumes it, unless it was refused.
      if (!data) {
        if (stream.readyState === EventSource.CLOSED) stop();
        return;
      }
      /** @type {Api<'Event'>} */
      const event = JSON.parse(data);
      if (event.id > events.length) events.push(event);
      if (event.type !== 'finished') return;
      stop();
      visit.reload();
    };
    for (const type of eventTypes) stream.addEventListener(type, receive);
  };

  const load = async () => {
    /** @type {Api<'Operation'>} */
    const op = await get(path);
    return () => view(visit, op, events);
  };
  return {title: 'Operation', watch: ['clusters'], load, follow};
}
