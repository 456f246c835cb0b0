// Draws the server's picture of a cluster as nested boxes, which wrap, scale and read aloud as text does.
import {changeBadge, driftDetails} from './changes.js';
import {el} from './dom.js';
import {when} from './time.js';
import {any, badge, count, each, mono} from './widgets.js';

/** @typedef {Api<'Box'>} Box */

/**
 * age says how old the picture is, and why it may not hold.
 * @param {Api<'Picture'>} picture
 */
export const age = ({seenAt, caveats}) => [
  el('p.muted.age', seenAt ? ['As berth last saw the cloud, ', when(seenAt), '.'] : 'This has not been compared with the cloud.'),
  any(caveats) && el('p.caveat', `It may be out of date: ${caveats?.join('; ')}.`),
];

/** @type {(box: Box) => boolean} */
const marked = box => Boolean(box.mark) || (box.parts ?? []).some(marked);

/** @param {Api<'Fact'>[] | null | undefined} list */
export const facts = list => any(list) && el('ul.facts', each(list, ({label, text, mark}) =>
  el('li', {'data-mark': mark}, label && el('span.muted', `${label} `), mono(text), mark && [' ', changeBadge(mark)])));

/**
 * markOf is a box's badge. A box that is marked as added has either been added itself, or has had something attached.
 * @param {Box} box
 */
function markOf({mark, drift, parts}) {
  if (mark === 'added' && any(drift?.[0]?.properties)) return badge('bad', 'has additions');
  if (mark) return changeBadge(mark);
  return parts?.some(part => marked(part) && part.mark !== 'pending') && badge('warn', 'a part differs');
}

/**
 * parts shows the marked ones of a box's parts, and folds the others away.
 * @param {Box} box
 * @returns {Content}
 */
function parts(box) {
  const intact = (box.parts ?? []).filter(part => !marked(part));
  return [
    each(box.parts?.filter(marked), part => resource(part, {named: true})),
    any(intact) && el('details.parts', el('summary', count(intact.length, 'part'), box.parts?.some(marked) && ' more'), intact.map(part => resource(part, {named: true}))),
  ];
}

/**
 * @param {Box} box
 * @param {{named?: boolean, follows?: boolean}} [options] A part's title says little, so a part is named too. A box
 *   follows the one before it unless they are of one sort.
 * @returns {View}
 */
function resource(box, {named, follows} = {}) {
  return el(`.node.${box.shape}`, {key: `${box.name ?? box.title} ${box.id}`, 'data-name': box.name, 'data-mark': box.mark, 'data-follows': follows},
    el('.title', el('b', box.title), named && el('span.muted', box.name), box.borrowed && badge('idle', 'borrowed'), markOf(box)),
    facts(box.facts), box.id && box.id !== box.title && el('.mono.id', box.id), each(box.drift, driftDetails), contents(box), parts(box));
}

/**
 * contents draws the boxes in a box: first the resources, then the zones.
 * @param {Box} box
 * @returns {Content}
 */
function contents({boxes}) {
  const {zones, others} = Object.groupBy(boxes ?? [], ({shape}) => shape === 'zone' ? 'zones' : 'others');
  return [others && el('.inside', others.map((box, i) => draw(box, i > 0 && others[i - 1].title !== box.title))), zones && el('.zones', zones.map(zone => draw(zone)))];
}

/** @type {(box: Box, follows?: boolean) => View} */
function draw(box, follows) {
  const key = box.title;
  switch (box.shape) {
    case 'section':
      return el('.section', {key}, el('h3', box.title), contents(box));
    case 'link':
      return el('.link', {key}, el('h3', box.title), el('.sides', each(box.boxes, (side, i) => [i > 0 && el('.bridge', 'private link'), draw(side)])));
    case 'account':
    case 'zone':
      return el(`.${box.shape}`, {key}, el('p.place', box.title), contents(box));
    default:
      return resource(box, {follows});
  }
}

/** @param {Box[] | null} boxes */
export const drawing = boxes => el('.picture', each(boxes, box => draw(box)));
