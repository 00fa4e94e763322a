// What the element hears of the page around it, and what it keeps from it.
import { transferred, urlsIn } from "./dropped.ts";
import type { Files } from "./page.ts";

function isEditing(event: Event): boolean {
  const [origin] = event.composedPath();
  return origin instanceof HTMLElement && (origin.matches("input, textarea, select") || origin.isContentEditable);
}

function slotAt(event: Event): HTMLElement | undefined {
  return event
    .composedPath()
    .find((node): node is HTMLElement => node instanceof HTMLElement && node.matches(".slot[data-slot]"));
}

/** Hands `take` what is dropped or pasted in `zone`. */
export function listenForFiles(
  zone: GlobalEventHandlers,
  root: ParentNode,
  take: (files: Files) => void,
  signal: AbortSignal,
): void {
  // What is dragged from within, such as a thumbnail, is no new data.
  let fromWithin = false;
  const highlight = (event?: Event): void => {
    const over = event && slotAt(event);
    root.querySelector(".shell")?.classList.toggle("dragging", event !== undefined);
    for (const slot of root.querySelectorAll(".slot")) slot.classList.toggle("over", slot === over);
  };
  const isOurs = (event: DragEvent): boolean =>
    !fromWithin && (!isEditing(event) || event.dataTransfer?.types.includes("Files") === true);
  const receive = (event: Event, transfer: DataTransfer | null): void => {
    const urls = urlsIn(transfer?.getData("text/plain") ?? "");
    const files = transfer?.types.includes("Files") ? transferred(transfer) : undefined;
    if (!files && urls.length === 0) return;
    event.preventDefault();
    const loneModel = !files && urls.length === 1 && /\.onnx($|[?#])/i.test(urls[0] ?? "");
    take({ [slotAt(event)?.dataset.slot ?? (loneModel ? "model" : "any")]: files ?? urls });
  };
  const mark = (within: boolean) => (): void => {
    fromWithin = within;
  };
  const over = (event: DragEvent): void => {
    if (!isOurs(event)) return;
    event.preventDefault();
    highlight(event);
  };
  const drop = (event: DragEvent): void => {
    highlight();
    if (isOurs(event)) receive(event, event.dataTransfer);
  };
  zone.addEventListener("dragstart", mark(true), { signal });
  // A source that was redrawn meanwhile gets no dragend, but the pointer moves only once a drag is over.
  for (const type of ["dragend", "pointermove"]) zone.addEventListener(type, mark(false), { signal });
  zone.addEventListener("dragover", over, { signal });
  zone.addEventListener("dragleave", () => highlight(), { signal });
  zone.addEventListener("drop", drop, { signal });
  zone.addEventListener("paste", (event) => isEditing(event) || receive(event, event.clipboardData), { signal });
}

/** A host sees keys as pressed on the element, not in a field, and would take them for its hotkeys. */
export function keepKeys(root: EventTarget, signal: AbortSignal): void {
  const keep = (event: Event): void => {
    const { key, ctrlKey, metaKey } = event as KeyboardEvent;
    const isHosts = key === "Tab" || key === "Escape" || ctrlKey || metaKey;
    if (event.defaultPrevented || (isEditing(event) && !isHosts)) event.stopPropagation();
  };
  for (const type of ["keydown", "keypress", "keyup"]) root.addEventListener(type, keep, { signal });
}
