//===- DispatchTest.cpp - The dispatcher, on each kind of handle ----------===//

#include "MockCUDA.h"
#include "tilefit/Host/DriverDispatch.h"
#include "tilefit/Host/RuntimeDispatch.h"
#include "gtest/gtest.h"
#include <thread>

using namespace tilefit;
using mock::State;

namespace {

void big(long) {}
void small(long) {}
using Kernel = void (*)(long);
const void *address(Kernel K) { return reinterpret_cast<const void *>(K); }

struct Runtime {
  using Dispatcher = RuntimeDispatcher<long>;
  static Kernel handle(Kernel K) { return K; }
};

template <typename Handle> struct Driver {
  using Dispatcher = DriverDispatcher<long>;
  static Handle handle(Kernel K) { return reinterpret_cast<Handle>(K); }
};

enum { Hopper, Ada, Turing };

template <typename API> struct Dispatch : testing::Test {
  using Dispatcher = typename API::Dispatcher;

  Dispatch() {
    State = {{{90, 232448}, {89, 101376}, {75, 65536}},
             {{address(big), {1024}}, {address(small), {16}}}};
    mock::Current = Hopper;
    mock::LastError = 0;
  }

  static typename Dispatcher::Variant
  variant(Kernel K, size_t Bytes, typename Dispatcher::Condition When = {},
          unsigned Threads = 128) {
    return {K == big ? "big" : "small", API::handle(K), Bytes,
            [=](auto Launch, long P) {
              return Launch({2, 3}, Threads, nullptr, P);
            },
            When};
  }

  static Dispatcher make(size_t BigBytes) {
    return {variant(big, BigBytes), variant(small, 0)};
  }
};

using APIs = testing::Types<Runtime, Driver<CUkernel>>;
TYPED_TEST_SUITE(Dispatch, APIs);

TYPED_TEST(Dispatch, LaunchesTheFirstThatFits) {
  auto D = this->make(131232);
  auto R = D.launch(42);
  ASSERT_TRUE(R) << R.Message;
  EXPECT_STREQ(R.Name, "big");
  ASSERT_EQ(State.Launches.size(), 1u);
  mock::Launch L = State.Launches[0];
  EXPECT_TRUE(L.Kernel == address(big) && L.DynamicSmem == 131232 &&
              L.GridY == 3 && L.BlockX == 128 && L.Argument == 42);
}

TYPED_TEST(Dispatch, StaticPlusDynamicMayEqualTheLimit) {
  for (int Device : {Hopper, Ada, Turing}) {
    mock::Current = Device;
    size_t Room = State.Devices[Device].OptInLimit - 1024;
    auto Exact = this->make(Room).launch(0);
    EXPECT_TRUE(Exact && Exact.Index == 0) << Device;
    EXPECT_EQ(this->make(Room + 1).launch(0).Index, 1) << Device;
  }
  EXPECT_EQ(this->make(SIZE_MAX).launch(0).Index, 1);
}

TYPED_TEST(Dispatch, OptsInWhenOnlyTheSumCrosses48KiB) {
  State.Kernels[address(big)].StaticSmem = 32768;
  EXPECT_TRUE(this->make(16384).launch(0));
  EXPECT_TRUE(State.OptIns.empty());
  EXPECT_EQ(this->make(16385).select(0).Index, 0);
  EXPECT_EQ(State.OptIns.size(), 1u);
}

TYPED_TEST(Dispatch, OneKernelServesTwoSizes) {
  typename TestFixture::Dispatcher D{this->variant(big, 200000),
                                     this->variant(big, 60000)};
  EXPECT_EQ(D.select(0).Index, 0);
  EXPECT_GE(mock::allowedDynamicSmem(address(big)), 200000);
  mock::Current = Ada;
  EXPECT_EQ(D.launch(0).Index, 1);
}

TYPED_TEST(Dispatch, ALimitOnlyLowers) {
  auto D = this->make(100352);
  for (auto [Limit, Index] : {std::pair<size_t, int>{101376, 0},
                              {101375, 1},
                              {16, 1},
                              {15, -1},
                              {D.NoLimit, 0}}) {
    D.setSmemLimit(Limit);
    EXPECT_EQ(D.launch(0).Index, Index) << Limit;
  }
  mock::Current = Turing;
  D.setSmemLimit(232448);
  EXPECT_EQ(D.launch(0).Index, 1);
}

TYPED_TEST(Dispatch, AConditionSeesEachProblemAndTheCodeInUse) {
  State.Kernels[address(big)].CompiledFor = 80;
  KernelTarget Seen;
  typename TestFixture::Dispatcher D{this->variant(big, 0,
                                                   [&](KernelTarget T, long P) {
                                                     Seen = T;
                                                     return P % 16 == 0;
                                                   }),
                                     this->variant(small, 0)};
  EXPECT_EQ(D.launch(32).Index, 0);
  EXPECT_EQ(D.launch(33).Index, 1);
  EXPECT_TRUE(Seen.ComputeCapability == 90 && Seen.CompiledFor == 80);
}

TYPED_TEST(Dispatch, PassesOverAKernelWithNoCode) {
  State.Kernels[address(big)].CompiledFor = 90;
  mock::Current = Ada;
  EXPECT_EQ(this->make(0).launch(0).Index, 1);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  typename TestFixture::Dispatcher D{this->variant(nullptr, 0),
                                     this->variant(small, 0)};
  EXPECT_EQ(D.launch(0).Index, 1);
}

TYPED_TEST(Dispatch, ThreadsAskEachDeviceOnce) {
  auto Alone = this->make(100000);
  for (int Device : {Hopper, Ada, Turing}) {
    mock::Current = Device;
    EXPECT_TRUE(Alone.select(0));
  }
  int Queries = std::exchange(State.Queries, 0);
  State.OptIns.clear();

  auto D = this->make(100000);
  std::atomic<int> Waiting = 8, Wrong = 0;
  std::vector<std::thread> Threads;
  for (int T = 0; T < 8; ++T)
    Threads.emplace_back([&, T] {
      for (--Waiting; Waiting;)
        std::this_thread::yield();
      for (int I = 0; I < 300; ++I) {
        mock::Current = (T + I) % 3;
        Wrong += D.select(0).Index != (mock::Current == Turing);
      }
    });
  for (std::thread &T : Threads)
    T.join();
  EXPECT_EQ(Wrong, 0);
  EXPECT_EQ(State.Queries, Queries);
  EXPECT_EQ(State.OptIns.size(), 2u);
}

TYPED_TEST(Dispatch, OptsInAgainAfterAReset) {
  auto D = this->make(131232);
  EXPECT_TRUE(D.launch(0));
  State.OptIns.clear();
  EXPECT_TRUE(D.launch(0));
  EXPECT_EQ(State.Launches.size(), 2u);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TYPED_TEST(Dispatch, TakesTheOversizedModeOnlyWhereItIsNeeded) {
  State.Devices = {{107, 232448, 334848}};
  EXPECT_EQ(this->make(232448 - 1024).launch(0).Index, 0);
  EXPECT_EQ(this->make(334848 - 1023).launch(0).Index, 1);
  EXPECT_TRUE(State.Oversized.empty());

  auto D = this->make(334848 - 1024);
  for (int Resets = 0; Resets != 2; ++Resets) {
    auto R = D.launch(0);
    EXPECT_TRUE(R && R.Index == 0) << R.Message;
    State.Oversized.clear();
  }
  D.setSmemLimit(232448);
  EXPECT_EQ(D.launch(0).Index, 1);
}

TYPED_TEST(Dispatch, AnOlderDriverHasNoOversizedMode) {
  State.Devices = {{107, 232448}};
  auto R = this->make(232448).launch(0);
  EXPECT_TRUE(R && R.Index == 1) << R.Message;
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TYPED_TEST(Dispatch, ExplainsEachVariant) {
  typename TestFixture::Dispatcher D{
      this->variant(big, 131232), this->variant(nullptr, 0),
      this->variant(small, 0, [](KernelTarget, long) { return false; })};
  D.setSmemLimit(101376);
  auto R = D.launch(0);
  EXPECT_EQ(int(R.Error), cudaErrorLaunchOutOfResources);
  EXPECT_EQ(R.Message,
            "no variant can run on device 0 (sm_90, 101376 shared bytes per "
            "block, lowered from 232448)\n"
            "  big: needs 1024 static + 131232 dynamic bytes, 30880 too many\n"
            "  small: has no code for this device\n"
            "  small: its condition does not hold");
  EXPECT_TRUE(State.Launches.empty());
}

TYPED_TEST(Dispatch, ReportsErrorsAndDoesNotRememberThem) {
  auto D = this->make(0);
  State.NextError = cudaErrorMemoryAllocation;
  EXPECT_EQ(D.launch(0).Message, "cannot query 'big': out of memory");
  EXPECT_EQ(D.launch(0).Index, 0);

  typename TestFixture::Dispatcher Wide{this->variant(big, 0, {}, 2048),
                                        this->variant(small, 0)};
  EXPECT_EQ(Wide.launch(0).Message, "cannot launch 'big': invalid argument");
  EXPECT_EQ(State.Launches.size(), 1u);

  State.Devices.clear();
  EXPECT_EQ(D.launch(0).Message, "cannot get the current device: no device");
}

using Function = Dispatch<Driver<CUfunction>>;
TEST_F(Function, IsOptedInAndLaunched) {
  EXPECT_TRUE(make(231424).launch(0));
  EXPECT_EQ(State.Launches.at(0).DynamicSmem, 231424u);
  EXPECT_EQ(make(231425).launch(0).Index, 1);
}

} // namespace
