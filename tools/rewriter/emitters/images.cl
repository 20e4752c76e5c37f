// The pixel that a coordinate lies in. Rounding must not move one that is inside onto the far edge.
__CLSAN_INLINE int __clsan_pixel_at(float coordinate, uint limit, uint sampler_mode) {
  bool is_normalized = sampler_mode & __clsan_sampler_is_normalized;
  if (is_normalized && coordinate >= 0.0f && coordinate < 1.0f) return (uint)(coordinate * limit) % limit;
  float place = is_normalized ? coordinate * limit : coordinate;
  return place >= 0x1p30f ? 1 << 30 : place <= -0x1p30f ? -(1 << 30) : (int)place - (place < (int)place);
}

__CLSAN_INLINE bool __clsan_allows_pixel(__private __clsan_context* context, uint site, __clsan_region region, uint mode,
                                         uint x, uint width, uint y, uint height, uint z, uint depth) {
  if (__builtin_expect(x < width && y < height && z < depth, 1)) return true;
  __clsan_report(context, site, region.__id, mode, z, x | (ulong)y << 32);
  return false;
}
