// The list of plans, and one plan to review and apply.
import {action, allows} from '../actions.js';
import {call, get, mayPlan, query, route} from '../api.js';
import {effectList, fleetChangeView, grave, someNames, tally, weighty} from '../changes.js';
import {el} from '../dom.js';
import {when} from '../time.js';
import {any, callout, count, empty, heading, link, mono, pager, shortID, state, stateTone, table} from '../widgets.js';

/**
 * @param {Visit} visit
 * @returns {Page}
 */
export function plans(visit) {
  const load = async () => {
    /** @type {Api<'ListPlanSummary'>} */
    const page = await get(`v1/plans${query({limit: 50, cursor: visit.query.get('cursor')})}`);
    return () => [
      heading('Plans', 'Changes to review and apply, newest first', mayPlan() && el('a.button', {href: '#/plans/new'}, 'New plan')),
      el('section.card.flush', any(page.items)
        ? table(['Plan', 'State', 'Changes', 'Why', 'By', 'When'], page.items, one => one.id, one => [
          el('strong', link('plans', one.id, shortID(one.id))), state(one.state), count(one.changes, 'cluster'), one.message,
          [one.requestedBy, one.appliedBy && `, applied by ${one.appliedBy}`], when(one.createdAt),
        ])
        : empty('There is no plan. ', el('code', 'berth plan -f DIR --out FILE'), ' makes one.')),
      pager(visit.query, page.nextCursor),
    ];
  };
  return {title: 'Plans', watch: ['plans'], load};
}

/** @param {Api<'Plan'>} plan */
function standing({state: now, reason, appliedBy}) {
  return {
    planning: 'berth is comparing with the cloud. What follows is not complete yet.',
    planned: '',
    failed: `This plan cannot be applied, since ${reason}.`,
    checking: `${appliedBy} is applying this plan. berth first checks that the cloud is still as the plan found it.`,
    applying: `${appliedBy} is applying this plan.`,
    applied: `${appliedBy} applied this plan. Each cluster's operation says how its change goes.`,
    stale: `This plan is stale: ${reason}. Make a new one.`,
  }[now];
}

/**
 * @param {Visit} visit
 * @returns {Page}
 */
export function plan(visit) {
  const path = route`v1/plans/${visit.id}`;
  const title = `Plan ${shortID(visit.id)}`;
  const fleetChange = fleetChangeView(visit);
  const send = async () => {
    await call('POST', `${path}/apply?wait=0s`);
    return undefined;
  };
  const load = async () => {
    /** @type {Api<'Plan'>} */
    const shown = await get(path);
    const serious = [any(grave(shown.effects)) && effectList(grave(shown.effects)), ...weighty(shown)].filter(Boolean);
    const failed = (shown.clusters ?? []).filter(({outcome}) => outcome === 'failed' || outcome === 'cancelled');
    return () => [
      heading([`${title} `, state(shown.state)], [`asked for by ${shown.requestedBy} `, when(shown.createdAt), shown.message && ` · ${shown.message}`],
        allows(shown, 'apply') && any(shown.clusters) && action(visit, {
          label: 'Apply', primary: true, question: `Apply this plan: ${tally(shown)}?`, send,
          details: any(serious) ? [el('p', 'Applying it is your consent to all of this:'), serious] : 'The page lists all that it changes.',
        })),
      standing(shown) && callout(stateTone(shown.state), standing(shown)),
      any(failed) && callout('bad', `The change did not finish in ${count(failed.length, 'cluster')}: ${someNames(failed.map(({cluster}) => cluster))}.`),
      shown.selector && el('p.note', 'It deletes the clusters that match ', mono(shown.selector), ' and are in none of its files.'),
      any(shown.unhealthy) && callout('warn', `Not ready or drifted, and left so: ${shown.unhealthy?.join(', ')}`),
      fleetChange(shown),
    ];
  };
  return {title, watch: [`plans/${visit.id}`, 'fleet'], load};
}
