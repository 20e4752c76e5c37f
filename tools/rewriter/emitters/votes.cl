// Barrier divergence. Counting at the barrier would be too late: a GPU may hang there, and a CPU's compiler takes it that
// all arrive or none. So the group votes on each condition that leads to one, while it is still together.
//
// A work-item that cannot go on as the program says becomes a ghost. It makes no accesses, casts no votes, and attends the
// barriers by following the others. Each vote's own barrier is reached whatever was voted, which PoCL depends on.

__CLSAN_HOOK void __clsan_cast_vote(__private __clsan_context* context, uint value, bool votes) {
  volatile __CLSAN_GROUP_SPACE uint* ballot = (__CLSAN_GROUP_SPACE uint*)context->__group_shadow + 2 * context->__turn;
  if (!context->__has_group_shadow || !votes) return;
  if (value & ~ballot[0]) atomic_or(ballot, value);
  if (~value & ~ballot[1]) atomic_or(ballot + 1, ~value);
}

// After the vote's barrier: the bits that some work-item has set in its value, and those that some has clear. Three ballots
// take turns, so that one barrier is enough: the one that is wiped here was last read before this barrier, and is next
// written after another.
__CLSAN_INLINE uint2 __clsan_tally(__private __clsan_context* context, uint value) {
  if (!context->__has_group_shadow) return (uint2)(value, ~value);
  volatile __CLSAN_GROUP_SPACE uint* ballots = (__CLSAN_GROUP_SPACE uint*)context->__group_shadow;
  uint turn = context->__turn, stale = turn == 0 ? 2 : turn - 1;
  ballots[2 * stale] = 0;
  ballots[2 * stale + 1] = 0;
  context->__turn = turn == 2 ? 0 : turn + 1;
  return (uint2)(ballots[2 * turn], ballots[2 * turn + 1]);
}

#define __CLSAN_VOTE(value, votes) (__clsan_cast_vote(context, value, votes), barrier(__CLSAN_GROUP_FENCE))

__CLSAN_INLINE void __clsan_report_divergence(__private __clsan_context* context, uint barrier_site, uint tag, bool arrives, uint flags) {
  __clsan_report(context, barrier_site, 0, __CLSAN_EVENT(arrives ? __clsan_event_arrival : __clsan_event_absence, tag) | flags, 0, 0);
}

__CLSAN_HOOK uint __clsan_settle_agreement(__private __clsan_context* context, uint site, uint barrier_site, uint value, bool arrives) {
  uint2 tally = __clsan_tally(context, value);
  if ((tally.x & tally.y) == 0) return tally.x;
  if (!context->__is_ghost) __clsan_report_divergence(context, barrier_site, __CLSAN_TAG(site), arrives, __clsan_group_was_stopped);
  context->__is_ghost = context->__is_stopped = true;
  return 0;
}

// For a value that must be the same in the whole group. If it is not, all become ghosts, and it gives zero.
__CLSAN_INLINE uint __clsan_agree(__private __clsan_context* context, uint site, uint barrier_site, uint value, bool arrives) {
  __CLSAN_VOTE(value, !context->__is_ghost);
  return __clsan_settle_agreement(context, site, barrier_site, value, arrives);
}

__CLSAN_INLINE bool __clsan_decide(__private __clsan_context* context, uint site, uint barrier_site, bool value, bool arrives_if) {
  return __clsan_agree(context, site, barrier_site, value, value == arrives_if);
}

__CLSAN_HOOK bool __clsan_settle_poll(__private __clsan_context* context, uint site, bool value) {
  uint2 tally = __clsan_tally(context, value);
  context->__split = tally.x & tally.y ? __CLSAN_TAG(site) : 0;
  // Its driver may send the whole group the first work-item's way.
  if (__CLSAN_IS_CPU && context->__split) __clsan_doubt(context->__log, __clsan_doubt_split);
  return context->__split ? value : tally.x;
}

// For a condition on which the group may split, since an inner one can skip the barrier for all. The caller ends the split.
__CLSAN_INLINE bool __clsan_poll(__private __clsan_context* context, uint site, bool value) {
  __CLSAN_VOTE(value, !context->__is_ghost);
  return __clsan_settle_poll(context, site, value);
}

__CLSAN_HOOK bool __clsan_settle_departure(__private __clsan_context* context, uint site) {
  uint2 tally = __clsan_tally(context, context->__is_leaving);
  context->__is_leaving = false;
  if (tally.x & tally.y) context->__departure = __CLSAN_TAG(site);
  return tally.x & ~tally.y;
}

// After a statement with a `return` from the kernel. True if all have taken it; else those that have stay as ghosts, so
// that the results are those of a GPU, where such a kernel mostly works.
__CLSAN_INLINE bool __clsan_all_leave(__private __clsan_context* context, uint site) {
  __CLSAN_VOTE(context->__is_leaving, context->__is_leaving | !context->__is_ghost);
  return __clsan_settle_departure(context, site);
}

__CLSAN_HOOK void __clsan_arrive(__private __clsan_context* context, uint site) {
  if (__builtin_expect((context->__departure | context->__split) == 0, 1)) return;
  if (context->__departure || !context->__is_ghost) {
    __clsan_report_divergence(context, site, context->__departure ? context->__departure : context->__split, !context->__is_ghost,
                              context->__departure ? 0 : __clsan_group_was_stopped);
  }
  context->__departure = 0;
  context->__is_ghost |= context->__split != 0;
}
