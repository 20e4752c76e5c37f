// The data that the page is given. It is the JSON report with stacks as ids, and a chart.

interface Frame { function: string; name: string; brief: string; place: string; own: boolean; source: string }
// `main` and `telling` are places in `frames`: the user's own, or -1, and those that tell it from its like.
interface Stack { call: string; frames: number[]; main: number; telling: number[] }
interface Site { role: string; stack: number; count: number; note: string }
interface Objects { object: string; stack: number; count: number; bytes: number }
interface Kept extends Objects { depth: number }
interface Damage { first: number; last: number; changed: number; band: number; reaches_edge: boolean }
interface RacingCommand { name: string; deed: string; queue: number; stack: number }

interface Access {
  file: string; line: number; column: number; function: string; text: string; expression: string; role: string;
  work_item: number[]; offset: number; size: number; reach: number;
  pixel: number[]; image_extent: number[]; excerpt: string[]; excerpt_start: number;
}

interface Finding {
  kind: string; severity: string; count: number; message: string; hint: string; baseline?: string;
  object: string; size: number; bytes: number; names: string[]; kernels: string[]; details: string[];
  sites: Site[]; history: Site[]; keeps: Kept[]; damage: Damage[]; processes: number[];
  accesses: Access[]; commands: RacingCommand[]; shared_bytes: number[]; fingerprint_v2: string; cause: string;
}

interface Totals {
  objects: number; buffers: number; guarded_buffers: number; launches: number; checked_launches: number;
  proved_launches: number;
}

interface Process {
  name: string; host: string; pid: number; rank: number; command: string; program: string; devices: string[]; started_ms: number;
  complete: boolean; cut_off: boolean; snapshot_ms: number; ending: string; hint: string; totals?: Totals;
  live: Objects[]; live_is_current: boolean; last_sample_ms: number; more_in_flight: boolean;
  in_flight: { kernel: string; range: string; arguments: string[]; stack: number; count: number }[];
}

interface Summary extends Totals {
  errors: number; warnings: number; suppressed: number; filtered_out: number; kernel_checks: boolean;
  new?: number; unchanged?: number; fixed?: number; not_rechecked?: number;
}

// A step, a count and bytes, which hold until the next point.
type Point = [number, number, number];
interface Series { object: string; stack: number; points: Point[]; left: [number, number] }

interface ReportData {
  findings: Finding[]; fixed: Finding[]; processes: Process[]; rank_order: number[]; stacks: Stack[]; frames: Frame[];
  unchecked: { what: string; reason: string; count: number; remedy: string; hides_leaks: boolean }[];
  checks_off: { what: string; option: string; processes: number; everywhere: boolean; certain: boolean }[];
  suppressed: { rule: string; findings: number; bytes: number }[];
  tests: { label: string; process: number; ended: boolean }[];
  summary: Summary; gap: string;
  chart: { step_ms: number; steps: number; idle_ms: number; total: Series; series: Series[] };
}

type Child = Node | string;

// Bytes or objects. `column` is its place in a Point.
interface Measure { noun: string; column: 1 | 2 }
interface Line { points: Point[]; color: string; name: string; choose?: () => void }
// A run of bytes, counted from the object's first. `band` is how far outside it anything could be seen.
interface Mark { first: number; last: number; label: string; band?: number; faint?: boolean }
interface FlameNode { name: string; own: boolean; value: number; children: FlameNode[]; leaks: Finding[] }
