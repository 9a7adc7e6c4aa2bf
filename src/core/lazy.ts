/** The bulk of a kind's code, which a plan of other kinds never loads. */
export interface LazyCode<Module> {
  load(): Promise<Module>;
  /** For what can only follow a parse or a read that loaded it. */
  code(): Module;
  /** Undefined if nothing in this process has touched the kind. */
  ifLoaded(): Module | undefined;
}

export function lazyCode<Module>(importIt: () => Promise<Module>): LazyCode<Module> {
  let loaded: Module | undefined;
  return {
    async load() {
      loaded ??= await importIt();
      return loaded;
    },
    code() {
      if (!loaded) throw new Error('A kind was used before its resources were parsed or read');
      return loaded;
    },
    ifLoaded: () => loaded,
  };
}
