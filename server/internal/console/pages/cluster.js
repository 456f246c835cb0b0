// One cluster: the cloud under it as last seen, who is trusted, and what can be done about it.
import {action, allows} from '../actions.js';
import {call, get, problemOf, route} from '../api.js';
import {driftList, specDifferences} from '../changes.js';
import {el} from '../dom.js';
import {age, drawing, facts} from '../picture.js';
import {when} from '../time.js';
import {any, badge, callout, card, chips, code, empty, fold, heading, healthBadges, healthTone, muted, place, table} from '../widgets.js';
import {operationTable, started} from './operations.js';

/** @typedef {{cluster: Api<'StoredCluster'>, picture: Api<'Picture'>}} Seen */

/** @type {(cluster: Api<'StoredCluster'>, type: string) => Api<'Condition'> | undefined} */
const condition = (cluster, type) => cluster.status.conditions?.find(one => one.type === type);

/** @type {(visit: Visit, seen: Seen) => Content} */
function actions(visit, {cluster, picture}) {
  const name = visit.id;
  const path = route`v1/clusters/${name}`;
  /** @param {boolean} paused */
  const setPaused = paused => async () => {
    await call('PATCH', path, {body: JSON.stringify({spec: {paused}}), etag: picture.etag});
    return undefined;
  };
  const {drift} = cluster.status;
  return [
    allows(picture, 'refresh') && action(visit, {label: 'Refresh', send: () => started('POST', `${path}/refresh`)}),
    allows(picture, 'repair') && action(visit, {
      label: 'Repair', question: `Repair ${name}?`, basis: [picture.etag, drift, picture.unapplied], send: () => started('POST', `${path}/repair`),
      details: [
        el('p', 'berth reads the cloud again, undoes all drift, removes what was added, and makes again whatever has vanished.'),
        any(picture.unapplied) && [el('p', el('strong', 'It also carries out this change, which has not finished:')), specDifferences(picture.unapplied)],
        any(drift) && [el('p', condition(cluster, 'Drifted')?.message), driftList(drift)],
      ],
    }),
    allows(picture, 'pause') && action(visit, {
      label: 'Pause', question: `Pause ${name}?`, details: 'While it is paused, berth starts nothing by itself, and so checks for no drift.',
      basis: picture.etag, send: setPaused(true),
    }),
    allows(picture, 'resume') && action(visit, {
      label: 'Resume', question: `Resume ${name}?`, details: 'berth checks it for drift again, and follows its drift policy.',
      basis: picture.etag, send: setPaused(false),
    }),
    el('a.button', {href: route`#/clusters/${name}/history`}, 'History'),
  ];
}

/**
 * registration offers decisions on exactly the registration that it shows.
 * @type {(visit: Visit, seen: Seen) => Content}
 */
function registration(visit, {cluster, picture}) {
  const {etag} = picture;
  /** @type {(label: string, verb: string, meaning: string) => Content} */
  const decision = (label, verb, meaning) => allows(picture, verb) && action(visit, {
    label, question: `${label} this registration of ${visit.id}?`, details: [el('p', meaning), facts(picture.registration)], basis: etag,
    send: () => started('POST', route`v1/clusters/${visit.id}/${verb}`, {etag}),
  });
  const registered = condition(cluster, 'HubRegistered');
  return any(picture.registration) && card('Hub registration',
    el('p', el('strong', `${registered?.reason}. `), registered?.message), facts(picture.registration),
    el('.actions',
      decision('Accept', 'accept', 'berth makes the role on the hub and its access entry.'),
      decision('Deny', 'deny', 'berth removes the role on the hub and its access entry, until someone accepts the cluster.')));
}

/** @param {Seen} seen */
function conditions({cluster, picture}) {
  return table(['Condition', 'Status', 'Reason', 'Message', 'Since'], cluster.status.conditions, one => one.type, one => {
    const health = picture.healths[one.type];
    // A condition that is unknown or idle is no trouble, but neither is it good news.
    const quiet = health === 'ready' && (one.status === 'Unknown' || one.type === 'Reconciling' || one.reason === 'Denied');
    return [el('strong', one.type), badge(quiet ? 'idle' : healthTone(health), one.status), one.reason, muted(one.message), when(one.lastTransitionTime)];
  });
}

/**
 * @param {string} path
 * @returns {Promise<Api<'Outputs'> | null>}
 */
const outputsIfAny = path => get(path).catch(error => problemOf(error)?.code === 'NoOutputsYet' ? null : Promise.reject(error));

/**
 * @param {Visit} visit
 * @returns {Page}
 */
export function cluster(visit) {
  const path = route`v1/clusters/${visit.id}`;
  const load = async () => {
    /** @type {[Api<'StoredCluster'>, Api<'Picture'>, Api<'ListOperation'>, Api<'Outputs'> | null]} */
    const [stored, picture, operations, outputs] = await Promise.all([
      get(path), get(`${path}/picture`), get(route`v1/operations?limit=8&cluster=${visit.id}`), outputsIfAny(`${path}/outputs`),
    ]);
    const seen = {cluster: stored, picture};
    const summary = picture.cluster;
    return () => [
      heading([visit.id, ' ', healthBadges(summary)], [`${place(summary)} · ${summary.account} · generation ${stored.generation} `, chips(summary.labels)], actions(visit, seen)),
      summary.cause && callout(healthTone(summary.health), el('strong', `${summary.cause.reason}. `), summary.cause.message),
      any(stored.status.drift) && fold(`All drift (${stored.status.drift?.length})`, driftList(stored.status.drift)),
      registration(visit, seen),
      card('Network', age(picture), any(picture.ground) ? drawing(picture.ground) : empty('Nothing has been made yet.')),
      any(picture.access) && card('Who is trusted', age(picture), drawing(picture.access)),
      card('Conditions', conditions(seen)),
      card('Operations', operationTable(operations.items, false),
        operations.nextCursor && el('a.button', {href: route`#/operations?cluster=${visit.id}`}, 'All its operations')),
      outputs && any(Object.keys(outputs.tags ?? {})) && card('Tags, as applied', el('p', chips(outputs.tags))),
      outputs && fold('Outputs', code(JSON.stringify(outputs, null, 2))),
      fold('Spec', code(JSON.stringify(stored.spec, null, 2))),
    ];
  };
  return {title: visit.id, watch: [`clusters/${visit.id}`], load};
}
