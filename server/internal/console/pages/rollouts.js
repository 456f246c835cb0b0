// The list of rollouts, and one rollout with its clusters.
import {action, allows} from '../actions.js';
import {call, get, mayPlan, query, route} from '../api.js';
import {outline} from '../difference.js';
import {el} from '../dom.js';
import {when} from '../time.js';
import {any, callout, card, chips, each, empty, heading, link, meter, mono, muted, narrow, pager, shortID, state, stateTone, table, tile} from '../widgets.js';

/** The states of a rollout's clusters, the gravest first. */
const memberStates = /** @type {const} */ (['failed', 'refused', 'skipped', 'running', 'pending', 'succeeded']);

/** @param {Api<'Rollout'>} rollout */
function progress(rollout) {
  const others = memberStates.filter(name => rollout[name] > 0 && name !== 'succeeded').map(name => `, ${rollout[name]} ${name}`);
  return [
    meter(rollout.total, [['good', rollout.succeeded], ['bad', rollout.failed], ['busy', rollout.running], ['idle', rollout.skipped]]),
    muted(`${rollout.succeeded} of ${rollout.total} done`, others, rollout.enlisting && '; berth is still finding clusters'),
  ];
}

/**
 * change shows a rollout's selector and patch, or else all the platform tags of each cloud.
 * @param {Api<'Rollout'>} rollout
 */
function change({patch, selector, tagsByCloud}) {
  if (patch) return el('.change', el('div', muted('Clusters with '), mono(selector)), outline(patch));
  const alike = Map.groupBy(tagsByCloud ?? [], ({tags}) => JSON.stringify(tags ?? {}));
  return el('.change', [...alike.values()].map(clouds => el('div',
    muted(alike.size === 1 ? 'Platform tags: ' : `${each(clouds, ({cloud}) => cloud).join(', ')}: `), any(chips(clouds[0].tags)) ? chips(clouds[0].tags) : 'none')));
}

/**
 * @param {Visit} visit
 * @returns {Page}
 */
export function rollouts(visit) {
  const load = async () => {
    /** @type {Api<'ListRollout'>} */
    const page = await get(`v1/rollouts${query({limit: 50, cursor: visit.query.get('cursor')})}`);
    return () => [
      heading('Rollouts', 'Changes to many clusters, newest first', mayPlan() && el('a.button', {href: '#/rollouts/new'}, 'New rollout')),
      el('section.card.flush', any(page.items)
        ? table(['Rollout', 'State', 'Progress', 'Change', 'By', 'When'], page.items, one => one.id, one =>
          [el('strong', link('rollouts', one.id, shortID(one.id))), state(one.state), progress(one), change(one), one.requestedBy, when(one.createdAt)])
        : empty('There has been no rollout.')),
      pager(visit.query, page.nextCursor),
    ];
  };
  return {title: 'Rollouts', watch: ['rollouts'], load};
}

/** @type {(visit: Visit, rollout: Api<'Rollout'>) => Content} */
function steering(visit, rollout) {
  /** @param {string} verb */
  const steer = verb => async () => {
    await call('POST', route`v1/rollouts/${rollout.id}/${verb}`);
    return undefined;
  };
  return [
    allows(rollout, 'pause') && action(visit, {label: 'Pause', send: steer('pause')}),
    allows(rollout, 'resume') && action(visit, {
      label: 'Resume', question: 'Resume this rollout?', details: 'It tries the clusters that have failed again, and then goes on.', send: steer('resume'),
    }),
    allows(rollout, 'abort') && action(visit, {
      label: 'Abort', question: 'Abort this rollout?', details: 'Clusters that it has not reached stay as they are. Nothing is rolled back.', send: steer('abort'),
    }),
  ];
}

/** @param {Api<'Member'>[] | null} members */
const memberTable = members => table(['Cluster', 'State', 'Wave', 'Message', 'Operation'], members, one => one.cluster, one => [
  el('strong', link('clusters', one.cluster)), state(one.state), one.wave, one.message && muted(one.message),
  one.operation && link('operations', one.operation, 'operation'),
]);

/**
 * @param {Visit} visit
 * @returns {Page}
 */
export function rollout(visit) {
  const path = route`v1/rollouts/${visit.id}`;
  const title = `Rollout ${shortID(visit.id)}`;
  const load = async () => {
    const chosen = visit.query.get('state') ?? '';
    /** @type {[Api<'Rollout'>, Api<'ListMember'>]} */
    const [shown, members] = await Promise.all([get(path), get(`${path}/clusters${query({limit: 50, state: chosen, cursor: visit.query.get('cursor')})}`)]);
    // In a long list by name, the failures would be on any page.
    /** @type {Api<'ListMember'> | null} */
    const failures = shown.failed > 0 && !chosen && members.nextCursor ? await get(`${path}/clusters?state=failed&limit=10`) : null;
    return () => [
      heading([`${title} `, state(shown.state)], [`wave ${shown.wave} · asked for by ${shown.requestedBy} `, when(shown.createdAt)], steering(visit, shown)),
      shown.message && callout('warn', shown.message),
      shown.supersededBy && callout('idle', 'Superseded by ', link('rollouts', shown.supersededBy, 'a later rollout')),
      card('Progress', progress(shown), change(shown)),
      failures && card('The first failures', memberTable(failures.items)),
      el('.tiles', memberStates.map(name => tile({
        title: name, n: shown[name], tone: stateTone(name), pressed: chosen === name, onclick: () => narrow(visit, 'state', chosen === name ? '' : name),
      }))),
      card('Clusters', any(members.items) ? memberTable(members.items) : empty(chosen ? `No cluster is ${chosen}.` : 'It changes no cluster.')),
      pager(visit.query, members.nextCursor),
    ];
  };
  return {title, watch: [`rollouts/${visit.id}`], load};
}
