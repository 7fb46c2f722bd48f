/** What `show status` says. */
import type { BirdControl } from '../../clone/control.ts';

export interface Status {
  readonly version: string;
  /** The latest time, on our clock, at which the router can have read its configuration. Absent for an unusual `timeformat`. */
  readonly configuredAtMs?: number;
}

export async function readStatus(control: BirdControl): Promise<Status> {
  const text = (await control.run('show status')).join('\n');
  // The router may be in another time zone, so only the difference between its two times is used.
  const [now = NaN, configured = NaN] = ['Current server time is', 'Last reconfiguration on'].map((label) =>
    Date.parse(`${new RegExp(`^${label} (\\d{4}-\\d\\d-\\d\\d [\\d:.]+)$`, 'm').exec(text)?.[1]}Z`),
  );
  const roundingMs = /server time is .*\.\d{3}/.test(text) ? 1 : 1000;
  const configuredAtMs = Date.now() - (now - configured) + roundingMs;
  return {
    version: /^BIRD v?(\S+)/m.exec(text)?.[1] ?? '',
    configuredAtMs: Number.isNaN(configuredAtMs) ? undefined : configuredAtMs,
  };
}
