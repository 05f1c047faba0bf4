// The syntax tree. `typename`, `lineno`, `colno` and `else_` are nunjucks' names, so that the
// nodes that its parser makes and the ones that ours makes form one union.

/** Lines and columns count from 0. */
export interface Position {
  lineno: number;
  colno: number;
}

type Node<Name, Fields> = Position & { typename: Name } & Fields;

export type Arithmetic = "Add" | "Sub" | "Mul" | "Div" | "FloorDiv" | "Mod" | "Pow" | "Concat";
export type Comparison = "==" | "!=" | "<" | "<=" | ">" | ">=" | "in" | "not in";

export interface Arguments {
  positional: Expr[];
  keywords: [string, Expr][];
  /** `*list` */
  spread?: Expr;
  /** `**map` */
  spreadKeywords?: Expr;
}

/** A filter or a test, with its arguments but without its input. */
export type Application = Position & { name: string; args: Arguments };
/** `isGlobal` says that the callee is a name which the template has not bound before. */
export type Call = Node<"Call", { callee: Expr; args: Arguments; isGlobal: boolean }>;

export type Expr =
  | Node<"Literal", { value: null | boolean | string | bigint | number }>
  | Node<"Symbol", { value: string }>
  | Node<"List" | "Tuple", { items: Expr[] }>
  | Node<"Dict", { entries: [Expr, Expr][] }>
  | Node<"Attribute", { target: Expr; name: string }>
  | Node<"Subscript", { target: Expr; key: Expr }>
  | Node<"Slice", { target: Expr; bounds: (Expr | null)[] }>
  | Node<"Filter" | "Test", { input: Expr; applied: Application }>
  | Node<"Not" | "Neg" | "Pos", { target: Expr }>
  | Node<"And" | "Or", { left: Expr; right: Expr }>
  | Node<Arithmetic, { left: Expr; right: Expr }>
  | Node<"Compare", { first: Expr; rest: [Comparison, Expr][] }>
  | Node<"InlineIf", { cond: Expr; body: Expr; else_: Expr | null }>
  /** The template inside a quoted term of a lookup. */
  | Node<"Embedded", { inner: Expr }>
  | Call;

/** What `set`, `for` and `with` assign to. */
export type Target =
  | { kind: "name"; name: string }
  | { kind: "attribute"; name: string; attribute: string }
  | { kind: "tuple"; items: Target[] };

export interface MacroDefinition {
  name: string;
  parameters: { name: string; fallback: Expr | null }[];
  /** The names that the body uses, for `varargs`, `kwargs` and `caller`. */
  mentions: ReadonlySet<string>;
  body: Body;
}

export type Body = Node<"NodeList", { children: Statement[] }>;
export type Text = Node<"TemplateData", { value: string }>;

export type Statement =
  | Body
  | Node<"Output", { children: [Text | Expr] }>
  | Node<"If", { cond: Expr; body: Body; else_: Statement | null }>
  | Node<
      "For",
      {
        target: Target;
        items: Expr;
        cond: Expr | null;
        isRecursive: boolean;
        /** If the body does not name it, there is no `loop`, not even for what it includes. */
        hasLoop: boolean;
        body: Body;
        else_: Body | null;
      }
    >
  | Node<"Set", { target: Target; value: Expr }>
  | Node<"SetBlock", { target: Target; filters: Application[]; body: Body }>
  | Node<"FilterBlock", { filters: Application[]; body: Body }>
  | Node<"With", { bindings: [Target, Expr][]; body: Body }>
  | Node<"Macro", { macro: MacroDefinition }>
  | Node<"CallBlock", { call: Call; caller: MacroDefinition }>
  | Node<"Block", { name: string; isScoped: boolean; isRequired: boolean; body: Body }>
  | Node<"Extends", { template: Expr }>
  | Node<"Include", { template: Expr; ignoreMissing: boolean; withContext: boolean }>
  | Node<"Import", { template: Expr; target: Expr; withContext: boolean | null }>
  | Node<"FromImport", { template: Expr; names: [string, string][]; withContext: boolean }>;

export type StatementOf<Name> = Extract<Statement, { typename: Name }>;

export function positionOf({ lineno, colno }: Position): Position {
  return { lineno, colno };
}
