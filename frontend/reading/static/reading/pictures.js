// Pictures, loaded before they are needed.

/** @type {Map<string, HTMLImageElement>} */
const pictures = new Map();

/**
 * The seal keeps the browser's cache from showing another picture under a reused id.
 * @param {Assignment} assignment
 */
export const addressOf = (assignment, url = assignment.image_url) => `${url}?seal=${assignment.seal}`;
/** @param {HTMLImageElement} image */
export const hasLoaded = (image) => image.complete && image.naturalWidth > 0;
/** @param {Assignment} assignment */
const addressesOf = (assignment) => (assignment.pictures?.length ? assignment.pictures : [{ url: assignment.image_url }]).map(({ url }) => addressOf(assignment, url));

/**
 * One that failed is asked for again.
 * @param {Assignment} assignment
 */
export function picturesOf(assignment) {
  return addressesOf(assignment).map((address) => {
    const known = pictures.get(address);
    if (known && (!known.complete || hasLoaded(known))) return known;
    const image = Object.assign(new Image(), { src: address, decoding: "sync" });
    pictures.set(address, image);
    return image;
  });
}

/**
 * A case that comes back at once has other addresses, but need not be fetched again.
 * @param {Assignment} from
 * @param {Assignment} to
 */
export function passOn(from, to) {
  for (const [place, address] of addressesOf(to).entries()) {
    const url = (to.pictures?.[place].url ?? to.image_url).replace(`/${to.id}/image/`, `/${from.id}/image/`);
    const known = pictures.get(addressOf(from, url));
    if (known && hasLoaded(known)) pictures.set(address, known);
  }
}

/**
 * Keep these, and let the others go.
 * @param {Assignment[]} assignments
 */
export function holdPictures(assignments) {
  const kept = new Set(assignments.flatMap(addressesOf));
  for (const address of pictures.keys()) if (!kept.has(address)) pictures.delete(address);
  return assignments.map(picturesOf);
}
