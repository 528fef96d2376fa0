import { parser } from '@lezer/python';
import { pace } from '@/server/1-core/pace';

type Tree = ReturnType<typeof parser.parse>;
type SyntaxNode = Tree['topNode'];

/** An expression such as `self.cart().total`, as its names. A call is "()". */
export type Chain = string[];

export interface Binding {
  name: string;
  offset: number;
  scope: Scope;
  /** The body of a function or a class. */
  body?: Scope;
  /** `module` starts with dots if it is relative. With no `name`, the module itself is bound. */
  imported?: { module: string; name?: string };
  /** What it is, or is an instance of: its annotation or its value. For a function, its result. */
  value?: { chain: Chain; scope: Scope };
  /** For the first parameter of a method: the class. */
  selfOf?: Scope;
}

export interface Scope {
  kind: 'module' | 'class' | 'function';
  offset: number;
  parent?: Scope;
  /** The first binding of each name. A class has those of its instances' attributes too. */
  names: Map<string, Binding>;
  bases: Chain[];
  /** The names that a `global` or a `nonlocal` leaves to an outer scope. */
  outer: Set<string>;
}

/** A name in the source. `chain` ends with it, and is undefined after what is no plain chain. */
export interface Use {
  name: string;
  offset: number;
  scope: Scope;
  chain?: Chain;
  imported?: Binding['imported'];
}

/** What a module binds and uses, as far as its source tells. */
export interface ModuleIndex {
  top: Scope;
  uses: Use[];
  starImports: string[];
}

const DEFINITIONS = new Set(['FunctionDefinition', 'ClassDefinition']);
const GROUPS = new Set(['TupleExpression', 'ArrayExpression', 'ParenthesizedExpression']);

export async function indexModule(text: string): Promise<ModuleIndex> {
  const parse = parser.startParse(text);
  let tree: Tree | null;
  for (let turn = 1; !(tree = parse.advance()); turn++) if (turn % 256 === 0) await pace();
  const indexer = new Indexer(text);
  for (const statement of childrenOf(tree.topNode)) {
    indexer.visit(statement, indexer.top);
    await pace();
  }
  return { top: indexer.top, uses: indexer.uses, starImports: indexer.starImports };
}

function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children = [];
  for (let child = node.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

function newScope(kind: Scope['kind'], offset: number, parent?: Scope): Scope {
  return { kind, offset, parent, names: new Map(), bases: [], outer: new Set() };
}

class Indexer {
  readonly top = newScope('module', -1);
  readonly uses: Use[] = [];
  readonly starImports: string[] = [];

  constructor(private readonly text: string) {}

  visit(node: SyntaxNode, scope: Scope): void {
    const { name: kind } = node;
    if (kind === 'VariableName') return this.use(node, scope);
    if (DEFINITIONS.has(kind) || kind === 'LambdaExpression') return this.define(node, scope);
    if (kind === 'ImportStatement') return this.import(node, scope);
    const children = childrenOf(node);
    const isComprehension = kind !== 'ForStatement' && children.some(({ name }) => name === 'for');
    const inner = isComprehension ? newScope('function', node.from, scope) : scope;
    if (kind === 'ScopeStatement')
      for (const child of children.slice(1)) scope.outer.add(this.textOf(child));
    this.bindTargets(kind, children, inner);
    for (const [at, child] of children.entries()) {
      const isKeyword = kind === 'ArgList' && this.isEquals(children[at + 1]);
      if (child.name === 'PropertyName') this.use(child, inner, this.chainOf(node));
      // A decorator's dotted name is a flat list.
      else if (kind === 'Decorator' && child.name === 'VariableName')
        this.use(child, inner, this.text.slice(node.from + 1, child.to).split('.'));
      else if (!isKeyword) this.visit(child, inner);
    }
  }

  private bindTargets(kind: string, children: SyntaxNode[], scope: Scope): void {
    if (kind === 'AssignStatement' || kind === 'NamedExpression') {
      const last = children.findLastIndex(({ name }) => name === 'AssignOp');
      const annotation = children.find(({ name }) => name === 'TypeDef')?.lastChild;
      const isSingle = !children.some(({ name }) => name === ',');
      const chain = isSingle ? this.chainOf(annotation ?? children[last + 1]) : undefined;
      for (const target of last < 0 ? children.slice(0, 1) : children.slice(0, last))
        this.bindTarget(target, scope, chain);
    }
    let isTarget = false;
    for (const [at, child] of children.entries()) {
      if (child.name === 'for' || child.name === 'in') isTarget = child.name === 'for';
      else if (isTarget || children[at - 1]?.name === 'as') this.bindTarget(child, scope);
    }
  }

  private bindTarget(node: SyntaxNode, scope: Scope, chain?: Chain): void {
    const value = chain && { chain, scope };
    if (node.name === 'VariableName') this.bind(node, scope, { value });
    else if (GROUPS.has(node.name))
      for (const each of childrenOf(node)) this.bindTarget(each, scope);
    else if (node.lastChild?.name === 'PropertyName' && node.firstChild) {
      const owner = scope.names.get(this.textOf(node.firstChild))?.selfOf;
      if (owner) this.bind(node.lastChild, owner, { value });
    }
  }

  private define(node: SyntaxNode, scope: Scope): void {
    const isClass = node.name === 'ClassDefinition';
    const body = newScope(isClass ? 'class' : 'function', node.from, scope);
    const own = DEFINITIONS.has(node.name) ? node.getChild('VariableName') : null;
    const result = this.chainOf(node.getChild('TypeDef')?.lastChild);
    if (own) this.bind(own, scope, { body, value: result && { chain: result, scope } });
    for (const child of childrenOf(node)) {
      if (child.name === 'ParamList') this.bindParameters(child, body, node);
      else this.visit(child, child.name === 'Body' || !own ? body : scope);
      if (child.name === 'ArgList')
        body.bases = childrenOf(child).flatMap((base) => {
          const chain = this.chainOf(base.lastChild?.name === ']' ? base.firstChild : base);
          return chain ? [chain] : [];
        });
    }
  }

  private bindParameters(list: SyntaxNode, body: Scope, definition: SyntaxNode): void {
    const { parent: outer = this.top } = body;
    const decorators = this.text.slice(definition.parent?.from, definition.from);
    const isStatic =
      definition.parent?.name === 'DecoratedStatement' && decorators.includes('@staticmethod');
    const children = childrenOf(list);
    for (const [at, child] of children.entries()) {
      if (child.name !== 'VariableName' || this.isEquals(children[at - 1])) {
        this.visit(child, outer);
        continue;
      }
      const next = children[at + 1];
      const chain = next?.name === 'TypeDef' ? this.chainOf(next.lastChild) : undefined;
      const selfOf = at === 1 && outer.kind === 'class' && !isStatic ? outer : undefined;
      this.bind(child, body, { selfOf, value: chain && { chain, scope: outer } });
      this.use(child, body);
    }
  }

  private import(node: SyntaxNode, scope: Scope): void {
    const children = childrenOf(node);
    const keyword = children.findIndex(({ name }) => name === 'import');
    const from = children[0]?.name === 'from' ? children[0] : undefined;
    const dotted = (start: number, end?: number): string =>
      this.text.slice(start, end).replace(/[\s\\]/g, '');
    const source = from && dotted(from.to, children[keyword]?.from);
    let [start, last] = [from?.to ?? 0, undefined as Binding['imported']];
    for (const [at, child] of children.entries()) {
      if (child.name === '*' && source !== undefined) this.starImports.push(source);
      if (child.name !== 'VariableName') continue;
      const [before, name] = [children[at - 1]?.name, this.textOf(child)];
      if (!from && before !== '.') start = child.from;
      const isModule = source === undefined || at < keyword;
      if (before !== 'as')
        last = isModule ? { module: dotted(start, child.to) } : { module: source, name };
      this.uses.push({ name, offset: child.from, scope, imported: last });
      const isRenamed = /^[\w.]*\s+as\b/.test(this.text.slice(child.to, child.to + 200));
      if (at > keyword && before !== '.' && !isRenamed) this.bind(child, scope, { imported: last });
    }
  }

  private bind(node: SyntaxNode, scope: Scope, details: Partial<Binding>): void {
    const name = this.textOf(node);
    const known = scope.names.get(name);
    // Of a function's overloads, the last is the one that runs.
    const isOverload = known?.body && /@(typing\.|t\.)?overload\s+$/.test(this.lineBefore(known));
    if (!scope.outer.has(name) && (!known || isOverload))
      scope.names.set(name, { name, offset: node.from, scope, ...details });
  }

  private lineBefore({ body }: Binding): string {
    return this.text.slice(Math.max(0, (body?.offset ?? 0) - 60), body?.offset);
  }

  private use(node: SyntaxNode, scope: Scope, chain?: Chain): void {
    const name = this.textOf(node);
    const isPlain = node.name === 'VariableName' && !chain;
    this.uses.push({ name, offset: node.from, scope, chain: isPlain ? [name] : chain });
  }

  private chainOf(node?: SyntaxNode | null): Chain | undefined {
    if (node?.name === 'VariableName') return [this.textOf(node)];
    // An annotation in quotes.
    if (node?.name === 'String' && node.parent?.name === 'TypeDef')
      return /^.([\w.]+).$/.exec(this.textOf(node))?.[1]?.split('.');
    const last =
      node?.name === 'CallExpression'
        ? '()'
        : node?.lastChild?.name === 'PropertyName' && this.textOf(node.lastChild);
    const start = last ? this.chainOf(node?.firstChild) : undefined;
    return start && last ? [...start, last] : undefined;
  }

  private isEquals(node?: SyntaxNode): boolean {
    return node?.name === 'AssignOp';
  }

  private textOf({ from, to }: SyntaxNode): string {
    return this.text.slice(from, to);
  }
}
