/** A `steady` load runs at one rate. A `focused` one has that rate only around the moments at which something happens. */
export const LOAD_SHAPES = ['steady', 'focused'] as const;

export type LoadShape = (typeof LOAD_SHAPES)[number];
