// What survives a reload: where someone was, and what they had typed. It lasts as long as the browser's tab.
import type { Search } from "copilotkit-teams-engine/tab/page";
import { useEffect, useState } from "preact/hooks";

export type Memory = ReturnType<typeof memoryOf>;

/** Each person has their own. Where a browser denies a framed page its storage, it lasts until a reload. */
export function memoryOf(person: string) {
  const fallback = new Map<string, unknown>();
  return {
    get<T>(name: string): T | undefined {
      try {
        return (
          (fallback.get(name) as T) ?? JSON.parse(sessionStorage.getItem(`${person}/${name}`) ?? "null") ?? undefined
        );
      } catch {
        return undefined;
      }
    },
    /** Undefined forgets it. */
    set(name: string, value: unknown): void {
      fallback.set(name, value);
      try {
        if (value === undefined) sessionStorage.removeItem(`${person}/${name}`);
        else sessionStorage.setItem(`${person}/${name}`, JSON.stringify(value));
      } catch {}
    },
  };
}

/** The list that shows, how many of its pages, and the request that is open. */
export type View = Search & { pages: number; openId?: string };

/** Opening a request adds one entry to the browser's history, so that Back returns to the list. */
export function useView(memory: Memory, linkedId: string | undefined) {
  const [view, setView] = useState<View>(() => {
    const saved = memory.get<View>("view") ?? { list: "waiting", pages: 1 };
    // After a reload the link is still there, but the person may have moved on.
    const openId = linkedId && !history.state ? linkedId : saved.openId;
    if (!history.state) history.replaceState({}, "");
    return { ...saved, openId };
  });
  memory.set("view", view);
  const change = (changes: Partial<View>) => setView((last) => ({ ...last, ...changes }));

  useEffect(() => {
    const onMove = ({ state }: PopStateEvent) => setView((last) => ({ ...last, openId: state?.openId }));
    addEventListener("popstate", onMove);
    return () => removeEventListener("popstate", onMove);
  }, []);

  function open(openId: string | undefined) {
    // Going back from code could move the host's history, which a frame shares. So the one entry is reused.
    if (history.state?.isOwn) history.replaceState({ isOwn: true, openId }, "");
    else if (openId) history.pushState({ isOwn: true, openId }, "");
    change({ openId });
  }
  return { view, change, open };
}

/** The changed controls of a form: each one's name, the values that it holds, and what it is called. */
export type Draft = { name: string; values: string[]; label: string; isText: boolean }[];

export type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

export const controlsIn = (form: HTMLFormElement) => [...form.querySelectorAll<Control>("input, select, textarea")];

export function labelOf(control: Control): string {
  const title = control.closest("fieldset")?.querySelector("legend") ?? control.closest("label")?.querySelector("span");
  return title?.textContent?.replace(/ \*$/, "") ?? "";
}

export function withChange(draft: Draft, form: HTMLFormElement, control: Control): Draft {
  const { name } = control;
  const values = new FormData(form).getAll(name).map(String);
  const isText = control.matches("textarea, input:not([type=checkbox], [type=radio])");
  return [...draft.filter((other) => other.name !== name), { name, values, label: labelOf(control), isText }];
}

export function restore(draft: Draft, form: HTMLFormElement): void {
  for (const control of controlsIn(form)) {
    const values = draft.find(({ name }) => name === control.name)?.values;
    if (!values) continue;
    if (control.matches("[type=checkbox], [type=radio]"))
      Object.assign(control, { checked: values.includes(control.value) });
    else control.value = values[0] ?? "";
  }
}
