// Shows drift, and what a preview, a plan or a rollout would change.
import {difference} from './difference.js';
import {el} from './dom.js';
import {any, badge, card, count, each, empty, growing, link, mono, muted, state, table, typeName} from './widgets.js';

/** @type {Record<string, Tone>} */
const tones = {
  missing: 'bad', changed: 'warn', added: 'bad', pending: 'busy', unchecked: 'warn',
  create: 'good', adopt: 'busy', update: 'warn', replace: 'bad', delete: 'bad', refuse: 'bad', skip: 'idle',
};

/** @type {Record<Api<'Effect'>['kind'], Tone>} */
const effectTones = {
  'link-cut': 'bad', 'subnet-removed': 'bad', loss: 'bad', adopted: 'warn', 'access-gained': 'warn', 'access-lost': 'warn',
  restored: 'warn', added: 'warn', overlap: 'warn', range: 'idle', cost: 'idle',
};

/** @param {string} word A mark, a step's op or a plan's action. */
export const changeBadge = word => badge(tones[word] ?? 'idle', word);

/**
 * driftDetails says how one resource has drifted.
 * @param {Api<'Drift'>} drift
 * @returns {Content}
 */
export function driftDetails({kind, message, properties}) {
  const differences = kind === 'added' ? [] : each(properties, p => difference(p.path, p.want, p.got));
  return [message && el('p', message), any(differences) && [differences, el('p.legend', '− as berth would have it, + in the cloud')]];
}

/** @param {Api<'Drift'>[] | null | undefined} list */
export const driftList = list => el('ul.entries', each(list, drift => el('li', {key: `${drift.kind} ${drift.name} ${drift.id}`},
  el('.entry', changeBadge(drift.kind), el('strong', drift.name), muted(typeName(drift.type)), mono(drift.id)), driftDetails(drift))));

/** @param {Api<'Property'>} property */
const plannedValue = ({path, got, want, unknown}) => difference(path, got, unknown ? '(known once the change is made)' : want);

/**
 * stepList shows steps with their old and new values. Those of a new resource are folded away.
 * @param {Api<'Step'>[] | null | undefined} steps
 */
export const stepList = steps => el('ul.entries', each(steps, ({op, name, type, id, properties}) => {
  const values = each(properties, plannedValue);
  return el('li', {key: `${op} ${name}`},
    el('.entry', changeBadge(op), el('strong', name), muted(typeName(type)), mono(id)),
    any(values) && (op === 'create' ? el('details', el('summary', count(values.length, 'value')), values) : [values, el('p.legend', '− now, + afterwards')]));
}));

/** @param {Api<'Difference'>[] | null | undefined} list */
export const specDifferences = list => each(list, ({path, from, to}) => difference(path, from, to));

/** @param {string[]} names */
export function someNames(names) {
  const shown = 5;
  return names.slice(0, shown).join(', ') + (names.length > shown ? ` and ${names.length - shown} more` : '');
}

/** @param {(Api<'Effect'> & {clusters?: string[] | null})[] | null | undefined} effects */
export const effectList = effects => el('ul.entries', each(effects, ({kind, message, clusters}) =>
  el('li', el('.entry', badge(effectTones[kind], kind), el('span', message)), clusters && el('p.muted', `in ${someNames(clusters)}`))));

/**
 * grave keeps the effects that lose something or change access.
 * @template {Api<'Effect'>} T
 * @param {T[] | null | undefined} effects
 */
export const grave = effects => (effects ?? []).filter(({kind}) => effectTones[kind] !== 'idle');

/**
 * weighty lists the changes that touch no resource, but decide who sees a cluster or what may happen to it.
 * @param {Api<'FleetChange'>} change
 */
export function weighty({groups}) {
  const decisive = /^(labels|spec\.(deletion|drift|paused))/;
  return each(groups, ({clusters, differences}) => {
    const shown = (differences ?? []).filter(({path}) => decisive.test(path));
    return any(shown) && el('div', el('p', `In ${someNames(clusters ?? [])}:`), specDifferences(shown));
  }).filter(Boolean);
}

/**
 * tally says how many clusters each action is for.
 * @param {Api<'FleetChange'>} change
 */
export function tally({clusters, unchanged}) {
  const byAction = Map.groupBy(clusters ?? [], ({action}) => action);
  return [...[...byAction].map(([action, list]) => `${action} ${list.length}`), `${unchanged} unchanged`].join(', ');
}

/**
 * fleetChangeView returns a function that draws what would happen to many clusters. A cluster's values are drawn only
 * once it is unfolded, since a plan may have thousands.
 * @param {Visit} visit
 * @returns {(change: Api<'FleetChange'>) => Content}
 */
export function fleetChangeView(visit) {
  /** @type {Map<string, boolean>} */
  const unfolded = new Map();
  const someClusters = growing(visit, 50);
  const someEffects = growing(visit, 100);
  const someGroups = growing(visit, 20);

  /** @type {(change: Api<'ClusterChange'>, alone: boolean) => View} */
  const clusterChange = (change, alone) => {
    const ontoggle = (/** @type {ToggleEvent} */ event) => {
      unfolded.set(change.cluster, event.newState === 'open');
      visit.redraw();
    };
    return el('li', {key: change.cluster},
      el('details', {open: alone, ontoggle}, el('summary', changeBadge(change.action), ' ', change.cluster),
        (unfolded.get(change.cluster) ?? alone) && [specDifferences(change.differences), !alone && effectList(change.effects), stepList(change.steps)]),
      change.message && el('p', change.message),
      change.operation && el('p', link('operations', change.operation, `The operation on ${change.cluster}`), ' ', change.outcome && state(change.outcome)));
  };

  /** @param {Api<'Group'>[]} groups */
  const groupTable = groups => table(['Action', 'Clusters', 'Change'], groups, group => group.clusters?.[0] ?? '', group => [
    changeBadge(group.action), someNames(group.clusters ?? []),
    [group.message, specDifferences(group.differences), any(group.steps) && muted(count(group.steps?.length ?? 0, 'step'), ' for each')],
  ]);

  return change => {
    const clusters = change.clusters ?? [];
    const groups = change.groups ?? [];
    return [
      any(change.effects) && card('What it means', someEffects(change.effects ?? [], effectList)),
      groups.length < clusters.length && card('Changes that are alike', someGroups(groups, groupTable)),
      card(`Clusters: ${tally(change)}`, any(clusters)
        ? someClusters(clusters, shown => el('ul.entries', shown.map(one => clusterChange(one, clusters.length === 1))))
        : empty('No cluster would change.')),
    ];
  };
}
