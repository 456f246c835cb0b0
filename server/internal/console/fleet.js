import {all} from './api.js';
import {placement} from './clouds.js';
import {chips, count, el, empty, heading, link, table, when} from './dom.js';
import {groups, health, healthBadge} from './health.js';

const shown = 200;

/** matches takes key=value for a label, and any other word for a part of a name, a place or a reason. */
function matches(cluster, words) {
  const {place, account} = placement(cluster.spec);
  const text = [cluster.name, place, account, cluster.health.cause.reason].join(' ').toLowerCase();
  return words.every(word => word.includes('=')
    ? Object.entries(cluster.labels ?? {}).some(([key, value]) => `${key}=${value}` === word)
    : text.includes(word.toLowerCase()));
}

function row(cluster) {
  const {cause, key} = cluster.health;
  return [
    el('strong', link('clusters', cluster.name)), healthBadge(cluster.health),
    key !== 'ready' && [el('div', `${cause.type}: ${cause.reason}`), el('.muted.clamp', cause.message)],
    el('span.nowrap', placement(cluster.spec).place), chips(cluster.labels), when(cause.lastTransitionTime),
  ];
}

function view(context) {
  const {query, redraw, memory: {clusters}} = context;
  const set = (name, value) => {
    value ? query.set(name, value) : query.delete(name);
    history.replaceState(null, '', `#/?${query}`);
    redraw(view(context));
  };
  const [filter, group, condition] = ['filter', 'health', 'condition'].map(name => query.get(name) ?? '');
  const has = cluster => cluster.status.conditions.map(c => `${c.type}=${c.status}`);
  const found = clusters.filter(c => matches(c, filter.split(/[\s,]+/).filter(Boolean)) && (!condition || has(c).includes(condition)));
  const listed = found.filter(c => !group || c.health.key === group);
  return [
    heading('Fleet', count(clusters.length, 'cluster')),
    el('.tiles', groups.map(({key, label, tone}) => {
      const n = found.filter(c => c.health.key === key).length;
      return el(`button.tile.${n ? tone : 'idle'}`, {id: key, type: 'button', 'aria-pressed': String(group === key), onclick: () => set('health', group === key ? '' : key)},
        el('b', n), label);
    })),
    el('.filters',
      el('input', {
        id: 'filter', type: 'search', value: filter, 'aria-label': 'Filter', placeholder: 'Filter by name, reason or label, such as env=prod  ( / )',
        oninput: event => set('filter', event.target.value),
      }),
      el('select', {id: 'condition', 'aria-label': 'Condition', onchange: event => set('condition', event.target.value)},
        [...new Set(['', condition, ...clusters.flatMap(has)])].sort().map(value => el('option', {value, selected: value === condition}, value || 'Any condition')))),
    el('section.card.flush', listed.length
      ? table(['Cluster', 'Health', 'Cause', 'Where', 'Labels', 'Since'], listed.slice(0, shown).map(row))
      : empty(clusters.length ? 'No cluster matches.' : 'There are no clusters yet. Make one with berth apply -f FILE.')),
    listed.length > shown && el('p.muted', `${listed.length - shown} more are not shown. Narrow the filter to find them.`),
  ];
}

export async function fleet(context) {
  const clusters = (await all('v1/clusters')).map(cluster => ({...cluster, health: health(cluster)}));
  context.memory.clusters = clusters.sort((a, b) => a.health.rank - b.health.rank);
  return view(context);
}
