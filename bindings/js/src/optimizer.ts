/** Parameter groups, and the state of each parameter. */
import { type Rule, bind, checkArgument } from "./arguments";
import { RushlightError, checkArgumentCount, shown } from "./errors";
import { rejectJson } from "./guards";
import { scope } from "./resource";
import { no_grad } from "./settings";
import { Tensor } from "./tensor";
import { hasShape, isPlainObject } from "./values";

export type Group<Settings> = Settings & { params: Tensor[] };
type GroupOptions<Settings> = Partial<Settings> & { params: Iterable<Tensor> };
export type Parameters<Settings> = Iterable<Tensor> | Iterable<GroupOptions<Settings>>;
export type State = { step?: number } & Record<string, Tensor | undefined>;

/** As PyTorch has it, with each parameter replaced by its number. */
export interface OptimizerState {
  state: Map<number, Record<string, Tensor>>;
  param_groups: (Record<string, unknown> & { params: number[] })[];
}

export abstract class Optimizer<Settings extends object = object> {
  /** A group's settings may be changed between steps. */
  readonly param_groups: Group<Settings>[] = [];
  state = new Map<Tensor, State>();
  readonly #name: string;
  readonly #rules: Rule[];
  /** The settings that a state dict does not change. */
  readonly #notLoaded: string[];

  /** @internal */
  constructor(
    name: string,
    params: Parameters<Settings>,
    args: unknown[],
    rules: Rule[],
    notLoaded: string[],
  ) {
    const defaults = bind(name, args, rules);
    this.#name = name;
    this.#notLoaded = notLoaded;
    this.#rules = rules.map((rule, i) => ({ ...rule, default: defaults[i] }));
    const items = this.#toArray(params);
    for (const group of isPlainObject(items[0]) ? items : [{ params: items }]) {
      this.add_param_group(group as GroupOptions<Settings>);
    }
    for (const rule of this.#rules) this.#addSettingProperty(rule);
  }

  /** js-pytorch's `optimizer.lr`. It reads the first group's setting, and sets every group's. */
  #addSettingProperty(rule: Rule): void {
    const groups = this.param_groups as Record<string, unknown>[];
    Object.defineProperty(this, rule.name, {
      configurable: true,
      get: () => groups[0]![rule.name],
      set: (value: unknown) => {
        const setting = {
          [rule.name]: checkArgument(this.#name, { ...rule, default: undefined }, value),
        };
        for (const group of groups) this.check({ ...group, ...setting } as Settings);
        for (const group of groups) Object.assign(group, setting);
      },
    });
  }

  toJSON(): unknown {
    return rejectJson("an optimizer");
  }

  protected abstract check(group: Settings): void;
  protected abstract update(group: Settings, state: State, parameter: Tensor, grad: Tensor): void;

  #throwValueError(cause: string): never {
    throw new RushlightError("ValueError", `${this.#name}: ${cause}`);
  }

  #toArray(items: any): unknown[] {
    const array = items?.[Symbol.iterator] && !(items instanceof Tensor) ? [...items] : [];
    return array.length > 0
      ? array
      : this.#throwValueError(`expected parameters, but got ${shown(items)}`);
  }

  #settings(values: unknown[]): Settings {
    const settings = Object.fromEntries(this.#rules.map(({ name }, i) => [name, values[i]]));
    this.check(settings as Settings);
    return settings as Settings;
  }

  /** Adds parameters, with settings that override those that the optimizer was made with. */
  add_param_group({ params, ...args }: GroupOptions<Settings>): void {
    const settings = this.#settings(bind(this.#name, [args], this.#rules));
    const seen = new Set<unknown>(this.param_groups.flatMap((group) => group.params));
    const tensors = this.#toArray(params);
    for (const tensor of tensors) {
      if (!(tensor instanceof Tensor)) this.#throwValueError(`cannot optimize ${shown(tensor)}`);
      if (!tensor.is_leaf) this.#throwValueError("cannot optimize a tensor that is not a leaf");
      if (seen.has(tensor)) this.#throwValueError("a parameter appears twice");
      seen.add(tensor);
    }
    this.param_groups.push({ ...settings, params: tensors as Tensor[] });
  }

  /** Updates each parameter that has a gradient. */
  step(): void {
    checkArgumentCount("step", arguments.length, 0);
    no_grad(() => scope(() => this.#step()));
  }

  #step(): void {
    for (const group of this.param_groups) {
      for (const parameter of group.params) {
        const grad = parameter.grad_tensor;
        if (!grad) continue;
        let state = this.state.get(parameter);
        if (!state) this.state.set(parameter, (state = {}));
        this.update(group, state, parameter, grad);
      }
    }
  }

  /** Clears the gradients. */
  zero_grad(): void {
    checkArgumentCount("zero_grad", arguments.length, 0);
    for (const group of this.param_groups) {
      for (const parameter of group.params) parameter.grad_tensor = null;
    }
  }

  /** The tensors in it are the optimizer's own, which the next step changes. */
  state_dict(): OptimizerState {
    const state: OptimizerState["state"] = new Map();
    // JSON would turn the Map into {}, which loads as an optimizer that has taken no step.
    Object.defineProperty(state, "toJSON", { value: () => rejectJson("an optimizer's state") });
    let count = 0;
    const addParameterState = (parameter: Tensor): number => {
      const { step, ...tensors } = this.state.get(parameter) ?? {};
      const saved = step ? { step: new Tensor(step), ...tensors } : tensors;
      if (Object.keys(saved).length > 0) state.set(count, saved as Record<string, Tensor>);
      return count++;
    };
    const param_groups = this.param_groups.map((group) => ({
      ...group,
      params: group.params.map(addParameterState),
    }));
    return { state, param_groups };
  }

  /** Takes a copy of a state dict from any language, or from PyTorch. A failure changes nothing. */
  load_state_dict(saved: OptimizerState): void {
    const formatGroupSizes = (groups: { params: unknown[] }[]) =>
      shown(groups?.map?.((group) => group.params?.length));
    const hasSameSize = (group: Group<Settings>, i: number) =>
      group.params.length === saved.param_groups[i]!.params?.length;
    if (
      saved?.param_groups?.length !== this.param_groups.length ||
      !this.param_groups.every(hasSameSize)
    ) {
      this.#throwValueError(
        `the saved groups have sizes ${formatGroupSizes(saved?.param_groups)}, but these ${formatGroupSizes(this.param_groups)}`,
      );
    }
    // An empty dict has no keys to show that it was a Map.
    const states =
      saved.state instanceof Map
        ? saved.state
        : new Map(Object.entries(saved.state).map(([key, state]) => [Number(key), state]));
    const state = new Map<Tensor, State>();
    const settings = saved.param_groups.map((group, i) => {
      this.param_groups[i]!.params.forEach((parameter, index) => {
        state.set(parameter, this.#restoreState(states.get(group.params[index]!) ?? {}, parameter));
      });
      const read = (rule: Rule) =>
        this.#notLoaded.includes(rule.name)
          ? this.param_groups[i]![rule.name as keyof Settings]
          : checkArgument(this.#name, { ...rule, default: undefined }, group[rule.name]);
      return this.#settings(this.#rules.map(read));
    });
    this.state = state;
    this.param_groups.forEach((group, i) => Object.assign(group, settings[i]));
  }

  #restoreState(saved: object, parameter: Tensor): State {
    const entries = Object.entries(saved)
      .filter(([, value]) => value !== null)
      .map(([name, value]) => {
        if (name === "step") return [name, Number(value instanceof Tensor ? value.item() : value)];
        if (!(value instanceof Tensor) || !hasShape(value, parameter.shape)) {
          this.#throwValueError(`${name} must be a tensor of shape [${parameter.shape}]`);
        }
        return [name, no_grad(() => parameter.zeros_like().copy_(value).keep())];
      });
    return Object.fromEntries(entries);
  }
}
