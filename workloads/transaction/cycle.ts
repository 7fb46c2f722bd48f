/** A directed graph: for each vertex, its successors, each with the label of the edge. */
export type Graph<Vertex, Label> = ReadonlyMap<Vertex, ReadonlyMap<Vertex, Label>>;

export interface Edge<Vertex, Label> {
  readonly from: Vertex;
  readonly label: Label;
  readonly to: Vertex;
}

/** A short cycle, if the graph has any. It takes linear time, and no stack. */
export function findCycle<Vertex, Label>(graph: Graph<Vertex, Label>): Edge<Vertex, Label>[] | undefined {
  const start = vertexOnCycle(graph);
  if (start === undefined) return undefined;
  // A map that grows while it is walked is the queue of a breadth-first search.
  const reachedBy = new Map<Vertex, Edge<Vertex, Label> | undefined>([[start, undefined]]);
  for (const from of reachedBy.keys()) {
    for (const [to, label] of graph.get(from) ?? []) {
      if (!reachedBy.has(to)) reachedBy.set(to, { from, label, to });
      if (to !== start) continue;
      const cycle = [{ from, label, to }];
      for (let edge = reachedBy.get(from); edge; edge = reachedBy.get(edge.from)) cycle.push(edge);
      return cycle.reverse();
    }
  }
  return undefined;
}

/** A depth-first search, which has found a cycle when it comes to a vertex on its own path. */
function vertexOnCycle<Vertex>(graph: Graph<Vertex, unknown>): Vertex | undefined {
  const states = new Map<Vertex, 'on the path' | 'done'>();
  const path: { vertex?: Vertex; successors: Iterator<Vertex, undefined> | undefined }[] = [
    { successors: graph.keys() },
  ];
  for (let step = path.at(-1); step; step = path.at(-1)) {
    const vertex = step.successors?.next().value;
    if (vertex === undefined) {
      if (step.vertex !== undefined) states.set(step.vertex, 'done');
      path.pop();
    } else if (states.get(vertex) === 'on the path') {
      return vertex;
    } else if (!states.has(vertex)) {
      states.set(vertex, 'on the path');
      path.push({ vertex, successors: graph.get(vertex)?.keys() });
    }
  }
  return undefined;
}
