/** The form in which the generated ops.ts describes each op. */

export type ParameterType =
  | "Tensor"
  | "Operand"
  | "Tensor[]"
  | "Tensor?[]"
  | "Scalar"
  | "int"
  | "int[]"
  | "float"
  | "bool"
  | "str"
  | "ScalarType"
  | "Layout"
  | "MemoryFormat"
  | "Device"
  | "Generator";

export type ResultType =
  "Tensor" | "Tensor[]" | "Scalar" | "int" | "float" | "bool" | "ScalarType" | "void";

export interface Parameter {
  name: string;
  type: ParameterType;
  /** Takes null, which is also its default unless it has another. */
  nullable?: true;
  default?: unknown;
  /** For a list of integers: one integer stands for this many. */
  repeat?: number;
}

export interface Overload {
  /** Its C function, and that of its out form. */
  call: string;
  out?: string;
  /** The C function's arguments. */
  parameters: Parameter[];
  /** Those that a call may give in order. A factory also has `requires_grad`. */
  positional: string[];
  /** No options object may follow. */
  positionalOnly?: true;
  /** The last positional parameter is a list that may be given as separate integers. */
  variadic?: true;
  isFactory?: true;
  /** The parameter that a method's `this` gives. */
  receiver?: string;
  /** The result's type, the names of several tensors, or the parameter that is handed back. */
  returns: ResultType | string[] | { parameter: string };
}

export interface Op {
  /** A function, so that loading the package does not build every op's description. */
  overloads: () => Overload[];
  /** Its name on a tensor. */
  method?: string;
  property?: string;
}

/** Any leading part of the `Optional` arguments, then perhaps an options object. */
export type Then<Optional extends unknown[], Options> =
  | [options?: Options]
  | (Optional extends [infer First, ...infer Rest]
      ? [First | undefined, ...Then<Rest, Options>]
      : never);

/** Several tensors, by position and by name. A name hides the array method that it shares. */
export type Results<Tuple, Named> = Named & Tuple;
