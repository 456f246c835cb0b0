// Describes elements, and brings the page in line with a description by changing only what differs. An element that
// stays keeps its scroll, its focus, what was typed into it and whether it is unfolded.
//
// Every string becomes a text node, so nothing from a spec or a cloud is ever parsed as markup.

/**
 * el('td.muted', {title: 'x'}, child, ...) describes an element. The tag defaults to div.
 * @param {string} selector
 * @param {...(Attributes | Content)} rest
 * @returns {View}
 */
export function el(selector, ...rest) {
  const [tag, ...classes] = selector.split('.');
  const first = rest[0];
  const hasAttributes = typeof first === 'object' && first !== null && !Array.isArray(first) && !('tag' in first);
  const attributes = hasAttributes ? /** @type {Attributes} */ (rest.shift()) : {};
  return {tag: tag || 'div', attributes: {class: classes.join(' ') || null, ...attributes}, content: /** @type {Content} */ (rest)};
}

/**
 * byId returns one of the elements of index.html.
 * @param {string} id
 */
export const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @typedef {{node: ChildNode, attributes: Attributes}} Drawn */

/** @type {WeakMap<Element, Map<string, Drawn>>} The children that each element was last given, by their identities. */
const drawn = new WeakMap();

/**
 * identify flattens content, and gives each item an identity: its key, or else its place among the lists that it was
 * written in. Content that shows nothing still has a place, so what comes and goes does not displace its neighbours.
 * @param {Content} content
 * @param {string} list The place of the list that holds the content.
 * @param {number} index
 * @param {Map<string, View | string>} found
 */
function identify(content, list, index, found) {
  if (Array.isArray(content)) {
    for (const [i, item] of content.entries()) identify(item, `${list}/${index}`, i, found);
  } else if (typeof content === 'number' || content && typeof content === 'string') {
    found.set(`${list}/${index}`, String(content));
  } else if (content && typeof content === 'object') {
    const identity = `${list} ${content.tag} ${content.attributes.key ?? index}`;
    found.set(found.has(identity) ? `${identity} ${index}` : identity, content);
  }
  return found;
}

/**
 * @param {HTMLElement} element
 * @param {Attributes} before
 * @param {Attributes} now
 */
function setAttributes(element, before, now) {
  for (const name of Object.keys({...before, ...now})) {
    const value = now[name];
    if (name === 'key' || value === before[name]) continue;
    if (name.startsWith('on')) Reflect.set(element, name, value ?? null);
    else if (name === 'style') element.style.cssText = String(value ?? ''); // The content policy forbids the attribute.
    else if (value == null || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? '' : String(value));
  }
}

/**
 * @param {View | string} wanted
 * @param {Drawn | undefined} before
 * @returns {Drawn}
 */
function update(wanted, before) {
  if (typeof wanted === 'string') {
    const node = before?.node ?? document.createTextNode(wanted);
    if (node.nodeValue !== wanted) node.nodeValue = wanted;
    return {node, attributes: {}};
  }
  const node = /** @type {HTMLElement} */ (before?.node ?? document.createElement(wanted.tag));
  setAttributes(node, before?.attributes ?? {}, wanted.attributes);
  draw(node, wanted.content);
  return {node, attributes: wanted.attributes};
}

/**
 * draw makes an element hold some content.
 * @param {Element} parent
 * @param {Content} content
 */
export function draw(parent, content) {
  const before = drawn.get(parent) ?? new Map();
  const wanted = identify(content, '', 0, new Map());
  for (const [identity, {node}] of before) {
    if (!wanted.has(identity)) node.remove();
  }
  /** @type {Map<string, Drawn>} */
  const now = new Map();
  let next = parent.firstChild;
  for (const [identity, item] of wanted) {
    const child = update(item, before.get(identity));
    now.set(identity, child);
    // An element loses the focus when it is moved, so the others move around the one that has it.
    if (child.node === next || child.node.contains(document.activeElement)) next = child.node.nextSibling;
    else parent.insertBefore(child.node, next);
  }
  drawn.set(parent, now);
}
