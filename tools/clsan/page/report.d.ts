// The data that the page is given. It is the JSON report with stacks as ids, and a chart.

interface Frame { function: string; name: string; place: string; own: boolean; source: string }
interface Stack { call: string; frames: number[]; main: number }
interface Site { role: string; stack: number; count: number; note: string }
interface Objects { object: string; stack: number; count: number; bytes: number }
interface Kept extends Objects { depth: number }
interface Damage { first: number; last: number; changed: number; band: number; reaches_edge: boolean }

interface Finding {
  kind: string; severity: string; count: number; message: string; hint: string; baseline?: string;
  object: string; size: number; bytes: number; kernels: string[]; details: string[];
  sites: Site[]; history: Site[]; keeps: Kept[]; damage: Damage[]; processes: number[];
}

interface Process {
  host: string; pid: number; rank: number; command: string; devices: string[];
  complete: boolean; cut_off: boolean; snapshot_ms: number; live: Objects[];
  signal: string; hint: string; in_flight: { kernel: string; range: string; arguments: string[]; stack: number }[];
}

interface Series { object: string; stack: number; counts: number[]; bytes: number[] }

interface ReportData {
  findings: Finding[]; fixed: Finding[]; processes: Process[]; stacks: Stack[]; frames: Frame[];
  unchecked: { what: string; reason: string; count: number; remedy: string }[];
  suppressed: { rule: string; findings: number }[];
  summary: Record<string, number> & { kernel_checks: boolean };
  chart: { step_ms: number; series: Series[] };
}

interface FlameNode { name: string; own: boolean; value: number; children: Map<string, FlameNode>; parent?: FlameNode }
