// use_sycl NAME [bug]: one way of reaching memory from a SYCL kernel. Prints a sum of the results.
// The runner reads the comments that start with "bug": they say what clsan must find on their lines.

#include <array>
#include <cstdio>
#include <map>
#include <numeric>
#include <string>
#include <sycl/sycl.hpp>
#include <vector>

namespace {

constexpr size_t kCount = 1024;
constexpr size_t kGroup = 64;
const sycl::nd_range<1> kGroups(kCount, kGroup);
constexpr sycl::specialization_id<int> kStride(1);

struct Span {
  int tag;
  int* data;
  size_t size;
};

struct Spans {
  Span from;
  Span to;
};

struct Node {
  int* values;
  Node* next;
};

class Numbers {
 public:
  explicit Numbers(sycl::queue& queue, size_t count = kCount)
      : queue_(queue), data_(sycl::malloc_shared<int>(count, queue)), count_(count) {
    std::iota(data_, data_ + count, 0);
  }
  Numbers(const Numbers&) = delete;
  Numbers& operator=(const Numbers&) = delete;
  ~Numbers() { sycl::free(data_, queue_); }

  int* Data() const { return data_; }
  long Sum() const {
    queue_.wait();
    return std::accumulate(data_, data_ + count_, 0L);
  }

 private:
  sycl::queue& queue_;
  int* data_;
  size_t count_;
};

long Accessors(sycl::queue& queue, size_t over) {
  std::vector<int> numbers(kCount);
  std::iota(numbers.begin(), numbers.end(), 0);
  sycl::buffer<int> from(numbers.begin(), numbers.end());
  sycl::buffer<int> to(kCount);
  queue.submit([&](sycl::handler& handler) {
    const sycl::accessor in(from, handler, sycl::read_only);
    const sycl::accessor out(to, handler, sycl::write_only, sycl::no_init);
    handler.parallel_for(kCount, [=](sycl::id<1> i) {
      out[i] = 2 * in[i + over];  // bug accessors out-of-bounds-read
    });
  });
  const sycl::host_accessor result(to, sycl::read_only);
  return std::accumulate(result.begin(), result.end(), 0L);
}

long Matrix(sycl::queue& queue, size_t over) {
  sycl::buffer<float, 2> matrix(sycl::range<2>(32, 48));
  queue.submit([&](sycl::handler& handler) {
    const sycl::accessor cells(matrix, handler, sycl::write_only, sycl::no_init);
    handler.parallel_for<class Fill>(matrix.get_range(), [=](sycl::item<2> item) {
      cells[item[0] + over][item[1]] = static_cast<float>(item[1]);  // bug matrix out-of-bounds-write
    });
  });
  const sycl::host_accessor result(matrix, sycl::read_only);
  return static_cast<long>(result[31][47] + result[1][5]);
}

long Usm(sycl::queue& queue, size_t over) {
  int* squares = sycl::malloc_device<int>(kCount, queue);
  queue.parallel_for(kCount + over, [=](sycl::id<1> i) {
    squares[i] = static_cast<int>(i * i);  // bug usm out-of-bounds-write
  });
  queue.wait();
  std::vector<int> result(kCount);
  queue.copy(squares, result.data(), kCount).wait();
  sycl::free(squares, queue);
  return std::accumulate(result.begin(), result.end(), 0L);
}

long UsmInStructure(sycl::queue& queue, size_t over) {
  const Numbers from(queue);
  const Numbers to(queue);
  const Spans spans{{1, from.Data() + 24, kCount - 24 + over}, {2, to.Data(), kCount}};
  queue.parallel_for(kCount, [=](sycl::id<1> i) {
    if (i < spans.from.size) spans.to.data[i] += spans.from.data[i];  // bug usm_in_structure out-of-bounds-read
  });
  return to.Sum();
}

long UsmInUsm(sycl::queue& queue, size_t over) {
  const Numbers first(queue);
  const Numbers second(queue, kCount - over);
  Node* nodes = sycl::malloc_shared<Node>(2, queue);
  nodes[0] = {first.Data(), nodes + 1};
  nodes[1] = {second.Data(), nullptr};
  queue.parallel_for(kCount, [=](sycl::id<1> i) {
    for (const Node* node = nodes; node; node = node->next) node->values[i] = 3;  // bug usm_in_usm out-of-bounds-write
  });
  const long sum = first.Sum() + second.Sum();
  sycl::free(nodes, queue);
  return sum;
}

long LocalAccessor(sycl::queue& queue, size_t over) {
  const Numbers numbers(queue);
  queue.submit([&, data = numbers.Data()](sycl::handler& handler) {
    const sycl::local_accessor<int> tile(kGroup, handler);
    handler.parallel_for(kGroups, [=](sycl::nd_item<1> item) {
      const size_t lane = item.get_local_id(0);
      tile[lane] = data[item.get_global_id(0)];
      sycl::group_barrier(item.get_group());
      data[item.get_global_id(0)] *= tile[kGroup - 1 + over - lane];  // bug local_accessor out-of-bounds-read
    });
  });
  return numbers.Sum();
}

long PrivateArray(sycl::queue& queue, size_t over) {
  const Numbers numbers(queue);
  queue.parallel_for(kCount, [=, data = numbers.Data()](sycl::id<1> i) {
    std::array<int, 8> digits{};
    for (size_t place = 0; place < 8; ++place) digits[place] = data[i] >> place & 1;
    data[i] = digits[(data[i] & 7) + over];  // bug private_array out-of-bounds-read
  });
  return numbers.Sum();
}

long Atomics(sycl::queue& queue, size_t over) {
  const Numbers bins(queue, 16);
  queue.parallel_for(kCount, [=, data = bins.Data()](sycl::id<1> i) {
    sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device> bin(data[i % (16 + over)]);
    bin.fetch_add(1);  // bug atomics out-of-bounds-write
  });
  return bins.Sum();
}

long Specialized(sycl::queue& queue, size_t over) {
  const Numbers numbers(queue);
  queue.submit([&, data = numbers.Data()](sycl::handler& handler) {
    handler.set_specialization_constant<kStride>(static_cast<int>(2 + over));
    handler.parallel_for(kCount / 2, [=](sycl::id<1> i, sycl::kernel_handler kernel) {
      data[i * kernel.get_specialization_constant<kStride>()] = 0;  // bug specialized out-of-bounds-write
    });
  });
  return numbers.Sum();
}

long Reduction(sycl::queue& queue, size_t over) {
  const Numbers numbers(queue);
  const Numbers total(queue, 1);
  queue.parallel_for(kGroups, sycl::reduction(total.Data(), sycl::plus<>()),
                     [=, data = numbers.Data()](sycl::nd_item<1> item, auto& sum) {
                       sum += data[item.get_global_id(0) + over];  // bug reduction out-of-bounds-read
                     });
  return total.Sum();
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, long (*)(sycl::queue&, size_t)> ways = {{"accessors", Accessors},
                                                                      {"matrix", Matrix},
                                                                      {"usm", Usm},
                                                                      {"usm_in_structure", UsmInStructure},
                                                                      {"usm_in_usm", UsmInUsm},
                                                                      {"local_accessor", LocalAccessor},
                                                                      {"private_array", PrivateArray},
                                                                      {"atomics", Atomics},
                                                                      {"specialized", Specialized},
                                                                      {"reduction", Reduction}};
  if (argc < 2) return 2;
  const bool is_in_order = std::string(argv[1]).find("usm") == 0;
  sycl::queue queue = is_in_order ? sycl::queue(sycl::property::queue::in_order()) : sycl::queue();
  std::printf("%ld\n", ways.at(argv[1])(queue, argc > 2 ? 1 : 0));
}
