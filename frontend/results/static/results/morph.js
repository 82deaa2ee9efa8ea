// Make an element equal to a newer copy by changing only what differs, so that focus, scroll and typed text stay.

/** @typedef {ChildNode & Partial<HTMLDetailsElement>} AnyNode Text or an element. */

/**
 * @param {AnyNode} from
 * @param {AnyNode} fresh
 */
function counterpart(from, fresh) {
  for (let node = from; node; node = node.nextSibling) {
    const alike = node.nodeName === fresh.nodeName && node.id === fresh.id;
    if (alike && (fresh.id || node.classList?.[0] === fresh.classList?.[0])) return node;
    if (!fresh.id && (node.id || fresh.nodeType !== Node.ELEMENT_NODE)) break;
  }
  return null;
}

/**
 * @param {ChildNode} from
 * @param {ChildNode | null} end
 */
function removeUntil(from, end) {
  while (from !== end) {
    const next = from.nextSibling;
    from.remove();
    from = next;
  }
}

/**
 * @param {AnyNode} shown
 * @param {AnyNode} fresh
 */
export function morph(shown, fresh) {
  if (shown.isEqualNode(fresh) || shown.dataset?.keep !== undefined) return;
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    shown.nodeValue = fresh.nodeValue;
    return;
  }
  if (shown.nodeName === "DETAILS") fresh.open = shown.open;
  for (const name of shown.getAttributeNames()) if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);

  let next = shown.firstChild;
  for (const child of [...fresh.childNodes]) {
    const kept = counterpart(next, child);
    if (kept) {
      removeUntil(next, kept);
      next = kept.nextSibling;
      morph(kept, child);
    } else {
      shown.insertBefore(child, next);
    }
  }
  removeUntil(next, null);
}
