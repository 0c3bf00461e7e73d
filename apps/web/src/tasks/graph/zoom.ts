import { useLayoutEffect, useRef, useState } from 'react';
import { flushSync } from 'react-dom';

const [LEAST, MOST, STEP] = [0.1, 1.5, 1.25];
/** A picture opens no smaller than this, so that it can be read. */
const READABLE = 0.8;
const MARGINS = 48;

const fitting = (view: HTMLElement, width: number) => Math.min((view.clientWidth - MARGINS) / width, 1);

/** The zoom of a picture of this width, which scrolls in the element `view`. */
export function useZoom(width: number) {
  const view = useRef<HTMLElement>(null);
  const [zoom, setZoom] = useState<number>();
  useLayoutEffect(() => {
    if (zoom === undefined && view.current) setZoom(Math.max(fitting(view.current, width), READABLE));
  }, [zoom, width]);

  /** Keeps the middle of the view where it is. */
  function change(next: (view: HTMLElement) => number) {
    if (!view.current) return;
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = view.current;
    const allowed = Math.min(Math.max(next(view.current), LEAST), MOST);
    const scaled = (scrolled: number, size: number) => ((scrolled + size / 2) * allowed) / (zoom ?? 1) - size / 2;
    flushSync(() => setZoom(allowed));
    view.current.scrollTo(scaled(scrollLeft, clientWidth), scaled(scrollTop, clientHeight));
  }

  return {
    view,
    zoom,
    zoomIn: () => change(() => (zoom ?? 1) * STEP),
    zoomOut: () => change(() => (zoom ?? 1) / STEP),
    fit: () => change((element) => fitting(element, width)),
  };
}
