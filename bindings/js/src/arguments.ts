/** Matches a call of a layer, a function or an optimizer to its arguments. */
import { RushlightError, isFlag, shown } from "./errors";
import { Tensor } from "./tensor";
import { DTYPES, type Device, type Dtype, isNameIn, isPlainObject, isText } from "./values";

/** Where a layer makes its tensors. */
export interface Placement {
  device?: Device | null;
  dtype?: Dtype | null;
}

const isNumber = (value: unknown): boolean => typeof value === "number";
const createListTest = (test: (item: unknown) => boolean) => (value: unknown) =>
  Array.isArray(value) && value.every(test);

const TESTS = {
  Tensor: (value: unknown) => value instanceof Tensor,
  int: Number.isSafeInteger,
  "int[]": createListTest(Number.isSafeInteger),
  float: isNumber,
  "float[]": createListTest(isNumber),
  bool: isFlag,
  str: isText,
  dtype: (value: unknown) => isNameIn(DTYPES, value),
};

export interface Rule {
  name: string;
  type: keyof typeof TESTS;
  nullable?: true;
  /** Of a list. One integer stands for a list of them. */
  size?: number;
  default?: unknown;
  /** It can only be given in the options. */
  byName?: true;
}

const PLACEMENT: Rule[] = [
  { name: "device", type: "str", nullable: true, default: null, byName: true },
  { name: "dtype", type: "dtype", nullable: true, default: null, byName: true },
];

function throwTypeError(op: string, cause: string): never {
  throw new RushlightError("TypeError", `${op}: ${cause}`);
}

export function checkArgument(op: string, rule: Rule, argument: unknown): unknown {
  let value = argument === undefined ? rule.default : argument;
  if (value === undefined) throwTypeError(op, `missing argument '${rule.name}'`);
  if (value === null && rule.nullable) return null;
  if (rule.type === "int[]" && isNumber(value)) value = new Array(rule.size ?? 1).fill(value);
  if (!TESTS[rule.type](value) || (rule.size && (value as unknown[]).length !== rule.size)) {
    const type = rule.type.replace("[]", `[${rule.size ?? ""}]`);
    throwTypeError(op, `'${rule.name}' must be of type ${type}, but is ${shown(argument)}`);
  }
  return Array.isArray(value) ? [...value] : value;
}

/** A value for each rule, and then if `hasPlacement` a Placement. An object at the end names values. */
export function bind<Values extends unknown[]>(
  op: string,
  args: unknown[],
  rules: Rule[],
  hasPlacement = false,
): Values {
  if (hasPlacement) {
    const values = bind<unknown[]>(op, args, [...rules, ...PLACEMENT]);
    const [device, dtype] = values.splice(rules.length);
    return [...values, { device, dtype }] as Values;
  }
  const last = args[args.length - 1];
  const options = isPlainObject(last) ? last : undefined;
  const count = args.length - (options ? 1 : 0);
  if (count > rules.length || rules[count - 1]?.byName) throwTypeError(op, "too many arguments");
  for (const name in options) {
    const index = rules.findIndex((rule) => rule.name === name);
    if (index < 0) throwTypeError(op, `unknown option '${name}'`);
    if (index < count && args[index] !== undefined) throwTypeError(op, `'${name}' is given twice`);
  }
  const getValue = (rule: Rule, i: number): unknown =>
    i < count && args[i] !== undefined ? args[i] : options?.[rule.name];
  return rules.map((rule, i) => checkArgument(op, rule, getValue(rule, i))) as Values;
}
