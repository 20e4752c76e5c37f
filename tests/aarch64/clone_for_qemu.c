/* QEMU refuses a child that has no exit signal, which is how clsan hides the rewriter. This gives it one, and a private
 * stack: QEMU does not suspend the parent in posix_spawn, which would then write over what its child is reading. */

#define _GNU_SOURCE
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-identifier-naming) */
int __clone(int (*function)(void*), void* stack, int flags, void* argument, ...) {
  (void)stack, (void)flags;
  const int child = (int)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
  if (child == 0) syscall(SYS_exit_group, function(argument));
  return child;
}
