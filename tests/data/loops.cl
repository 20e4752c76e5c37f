// For run_kernels, as accesses.cl is. The bounds come from memory, so only a test ahead of the loop can spare its checks.
#define KERNEL(name) kernel void name(global int* a, global int* b, local int* shared, int over)
#define ALONE if (get_global_id(0) != 0) return

KERNEL(ends) {
  ALONE;
  int n = a[15] + 1 + over, first = a[0] - over, sum = 0;
  for (int i = 0; i < n; ++i) sum += a[i];              // read 64
  for (int i = first; i < 16; i++) sum += a[i];         // read -4
  for (uint i = 0; i <= n - 1; ++i) sum += a[15 - i];   // read 17179869180
  for (int i = 0; i < n; i += a[4] > 0 ? 4 : 1) sum += a[i];  // read 64
  for (long i = 0; i < n / 2; ++i) b[2 * i + 1 + over] = sum;  // write 64
}

KERNEL(starts_below_zero) {
  ALONE;
  int first = a[0] - 3, sum = 0;
  for (int i = first; i < 13; i++) sum += a[i + 3 + over];  // read 64
  b[0] = sum;
}

KERNEL(wraps) {
  ALONE;
  uint n = a[3], stride = over ? 1U << 31 : a[2];
  int sum = 0;
  for (uint i = 0; i < n; ++i) sum += a[i * stride];  // read 8589934592
  b[0] = sum;
}

KERNEL(leaves_early) {
  ALONE;
  int n = a[15] * 100, last = a[15] + over, i;
  for (i = 0; i < n; ++i) {
    b[i] = a[i % 16] + 1;  // write 64
    if (i == last) break;
    if (i & 1) continue;
    a[1] += i;
  }
  a[0] = i;
}

KERNEL(changes_its_pointer) {
  ALONE;
  int n = a[4];
  global int* p = a;
  for (int i = 0; i < n; ++i) {
    b[i] = p[i];  // read 72
    p += 4 + over;
  }
  #pragma unroll 2
  for (int i = 0; i < n; ++i) b[4 + i] = a[12 + over + i];  // read 64
}
