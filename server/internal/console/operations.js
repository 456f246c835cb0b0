import {action, get, pageQuery, route} from './api.js';
import {badge, card, el, empty, heading, link, span, state, table, typeName, when} from './dom.js';

const live = op => op.state === 'queued' || op.state === 'running';
const took = op => op.startedAt && op.finishedAt && span(new Date(op.finishedAt) - new Date(op.startedAt));
const changes = ({summary}) => ['adopt', 'create', 'update', 'replace', 'delete'].filter(op => summary[op]).map(op => `${op} ${summary[op]}`).join(', ');

export function operationTable(items, withCluster) {
  if (!items.length) return empty('There are no operations.');
  return table([...withCluster ? ['Cluster'] : [], 'Operation', 'State', 'Result', 'By', 'Took', 'When'], items.map(op => [
    ...withCluster ? [link('clusters', op.cluster)] : [], link('operations', op.id, op.kind), state(op.state),
    el('span.muted', op.error?.message ?? changes(op)), op.requestedBy, took(op), when(op.createdAt),
  ]));
}

export async function operations({query}) {
  const page = await get(`v1/operations${pageQuery(50, query.get('cursor'))}`);
  return [
    heading('Operations', 'Newest first'), el('section.card.flush', operationTable(page.items, true)),
    page.nextCursor && el('a', {href: route`#/operations?cursor=${page.nextCursor}`}, 'Older'),
  ];
}

/** bars pairs each step's start with its end. One that never ended was cut off by the next attempt. */
function bars(events) {
  const list = [];
  for (const {type, time, step} of events) {
    const at = new Date(time).getTime();
    const open = list.filter(bar => !bar.end && (!step || bar.step.name === step.name));
    if (type === 'step-started') list.push({step, start: at, tone: 'busy'});
    else if (step) Object.assign(open[0] ?? list[list.push({start: at}) - 1], {step, end: at, tone: type === 'step-done' ? 'good' : 'bad'});
    else if (type === 'started' || type === 'finished') open.forEach(bar => Object.assign(bar, {end: at, tone: 'warn'}));
  }
  return list;
}

function timeline(list) {
  const words = {busy: 'running', good: '', bad: 'failed', warn: 'cut off'};
  const now = Date.now();
  const from = list[0].start;
  const length = Math.max(...list.map(bar => bar.end ?? now), from + 1) - from;
  const share = ms => `${100 * ms / length}%`;
  return el('.timeline', table(['Resource', 'Step', `0 to ${span(length)}`, 'Took'], list.map(({step, start, end = now, tone}) => [
    [el('span', {title: step.id}, step.name), ' ', el('span.muted', typeName(step.type))], [step.op, ' ', words[tone] && badge(tone, words[tone])],
    el('.track', el(`.bar.${tone}`, {style: {marginLeft: share(start - from), width: share(end - start)}})), span(end - start),
  ])));
}

function view({op, events}) {
  const list = bars(events);
  const tones = {error: 'bad', warning: 'warn'};
  return [
    heading([`${op.kind} of ${op.cluster}`, state(op.state)],
      [link('clusters', op.cluster), ` · generation ${op.generation} · attempt ${op.attempt} · asked for by ${op.requestedBy} `, when(op.createdAt), took(op) && ` · took ${took(op)}`],
      live(op) && action('operator', 'Cancel', 'POST', route`v1/operations/${op.id}/cancel`, {
        question: `Cancel this ${op.kind}? Steps in flight finish first, and nothing is rolled back.`,
      })),
    op.error && el('p.callout.bad', el('strong', `${op.error.code}. `), op.error.message),
    op.supersededBy && el('p.callout.idle', 'Superseded by ', link('operations', op.supersededBy, 'a later operation')),
    op.left && card('Left in the cloud', table(['Resource', 'Type', 'ID', ''], op.left.map(r =>
      [r.name, typeName(r.type), el('span.mono', r.id), r.owned ? badge('warn', 'no longer managed') : badge('idle', 'borrowed')]))),
    op.effects && card('What it means', table(['Effect', ''], op.effects.map(effect => [el('span.nowrap', effect.kind), effect.message]))),
    card(changes(op) ? `Resources: ${changes(op)}` : 'Resources', list.length ? timeline(list)
      : op.steps.length ? table(['Resource', 'Type', 'Step'], op.steps.map(step => [step.name, typeName(step.type), step.op]))
        : empty(live(op) ? 'No step has begun yet.' : 'No resource was changed.')),
    card('Log', el('.log', {role: 'log'}, events.filter(event => !event.step).map(event =>
      el(`.${tones[event.type] ?? 'plain'}`, el('time.muted', new Date(event.time).toLocaleTimeString([], {hour12: false})), el('span', event.message))))),
  ];
}

function follow({id, signal, memory, redraw}) {
  const stream = new EventSource(route`v1/operations/${id}/events`);
  const ticker = setInterval(() => redraw(view(memory)), 250);
  const stop = () => { stream.close(); clearInterval(ticker); };
  memory.stream = stream;
  for (const type of ['started', 'step-started', 'step-done', 'step-failed', 'info', 'warning', 'error', 'finished']) {
    stream.addEventListener(type, ({data}) => {
      // A broken connection is an event named error too. The browser resumes it, unless it was refused.
      if (!data) return stream.readyState === EventSource.CLOSED && (stop(), memory.stream = null);
      const event = JSON.parse(data);
      if (event.id > memory.events.length) memory.events.push(event);
      if (type === 'finished') {
        stop();
        dispatchEvent(new Event('stale'));
      }
    });
  }
  signal.addEventListener('abort', stop);
}

export async function operation(context) {
  const {id, memory, signal} = context;
  memory.op = await get(route`v1/operations/${id}`);
  memory.events ??= [];
  if (!memory.stream && !signal.aborted) follow(context);
  return view(memory);
}
