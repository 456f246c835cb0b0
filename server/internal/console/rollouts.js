import {action, all, get, route} from './api.js';
import {rolloutTags} from './clouds.js';
import {card, chips, el, empty, heading, link, state, table, when} from './dom.js';

function progress(r) {
  const part = (tone, n) => el(`.bar.${tone}`, {style: {width: `${100 * n / Math.max(r.total, 1)}%`}});
  const others = ['failed', 'running', 'skipped', 'refused'].filter(key => r[key]).map(key => `, ${r[key]} ${key}`);
  return [
    el('.track.meter', part('good', r.succeeded), part('bad', r.failed), part('busy', r.running), part('idle', r.skipped)),
    el('span.muted', `${r.succeeded} of ${r.total} done`, others),
  ];
}

/**
 * change shows a rollout's selector and patch. For the platform tags it has a line for those that every cloud gets, and
 * a line for each cloud that gets others.
 * @param {Record<string, any>} r A rollout.
 * @returns {HTMLElement}
 */
function change(r) {
  if (r.patch) return el('.rollout-tags', el('div', r.selector), el('div', el('span.mono', JSON.stringify(r.patch))));
  const {shared, apart} = rolloutTags(r);
  return el('.rollout-tags', el('div', chips(shared)), apart.map(cloud => el('div', el('span.muted', `${cloud.title}: `), chips(cloud.tags))));
}

export async function rollouts() {
  const {items} = await get('v1/rollouts?limit=50');
  return [
    heading('Rollouts', 'Changes to many clusters, newest first'),
    el('section.card.flush', items.length
      ? table(['Rollout', 'State', 'Progress', 'Change', 'By', 'When'], items.map(r =>
        [link('rollouts', r.id, r.id.slice(-8)), state(r.state), progress(r), change(r), r.requestedBy, when(r.createdAt)]))
      : empty('There has been no rollout.')),
  ];
}

export async function rollout({id}) {
  const path = route`v1/rollouts/${id}`;
  const [r, members] = await Promise.all([get(path), all(`${path}/clusters`)]);
  const order = ['failed', 'refused', 'running', 'pending', 'skipped', 'succeeded'];
  members.sort((a, b) => order.indexOf(a.state) - order.indexOf(b.state));
  return [
    heading([`Rollout ${r.id.slice(-8)}`, state(r.state)], [`wave ${r.wave} · asked for by ${r.requestedBy} `, when(r.createdAt)],
      r.state === 'running' && action('operator', 'Pause', 'POST', `${path}/pause`),
      r.state === 'paused' && action('admin', 'Resume', 'POST', `${path}/resume`),
      ['running', 'paused'].includes(r.state) && action('admin', 'Abort', 'POST', `${path}/abort`, {question: 'Abort this rollout? Clusters that it has not reached stay as they are.'})),
    r.message && el('p.callout.warn', r.message),
    card('Progress', progress(r), change(r)),
    card('Clusters', members.length ? table(['Cluster', 'State', 'Wave', 'Message', ''], members.slice(0, 500).map(m =>
      [link('clusters', m.cluster), state(m.state), m.wave, el('span.muted', m.message), m.operation && link('operations', m.operation, 'operation')]))
      : empty('It changes no cluster.'), members.length > 500 && el('p.muted', `${members.length - 500} more are not shown.`)),
  ];
}
