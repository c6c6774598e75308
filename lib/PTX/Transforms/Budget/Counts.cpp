//===- Counts.cpp - Share a block's registers among its roles -------------===//
//
// A role gives up only registers that it may well not need, and gets only those
// that it may. That leaves few splits, so all are listed.
//
//===----------------------------------------------------------------------===//

#include "Counts.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

/// What setmaxnreg accepts.
static constexpr unsigned MinCount = 24, MaxCount = 256;
static constexpr size_t MaxRoles = 5;

// ptxas reserves a few registers, recomputes some values and hoists others.
Need::Need(const Role &R)
    : Least(R.Peak.General * 7 / 8 + 6), Likely(R.Peak.getTotal() + 4),
      Most(R.Peak.getTotal() * 9 / 8 + 16) {
  Likely = std::max(Likely, Least);
}

namespace {

class Lister {
public:
  Lister(ArrayRef<Role> Roles, unsigned Budget);
  std::vector<Counts> run();

private:
  void extend(unsigned Left);
  double getShortfall(const Counts &Split) const;

  ArrayRef<Role> Roles;
  unsigned Pool = 0;
  Counts Lowest, Highest, Current;
  std::vector<Counts> Found;
};

} // namespace

Lister::Lister(ArrayRef<Role> Roles, unsigned Budget) : Roles(Roles) {
  for (const Role &R : Roles) {
    Pool += R.Groups * Budget;
    auto Round = [&](unsigned Count) {
      return std::clamp<unsigned>(alignTo(Count, RegisterUnit),
                                  R.Increases ? std::min(R.Count, Budget)
                                              : MinCount,
                                  R.Increases ? MaxCount : Budget);
    };
    Need N(R);
    Lowest.push_back(R.Site ? Round(std::min(R.Count, N.Least)) : Budget);
    Highest.push_back(R.Site ? Round(std::max(R.Count, N.Most)) : Budget);
  }
}

/// Finds each way to complete Current after which no role could have more.
void Lister::extend(unsigned Left) {
  size_t Next = Current.size();
  if (Next == Roles.size()) {
    for (auto [R, Count, Limit] : zip(Roles, Current, Highest))
      if (Count < Limit && R.Groups * RegisterUnit <= Left)
        return;
    return Found.push_back(Current);
  }
  for (unsigned Count = Lowest[Next];
       Count <= Highest[Next] && Count * Roles[Next].Groups <= Left;
       Count += RegisterUnit) {
    Current.push_back(Count);
    extend(Left - Count * Roles[Next].Groups);
    Current.pop_back();
  }
}

/// The registers that are expected to be missing, if any need within a role's
/// range is as likely as another.
double Lister::getShortfall(const Counts &Split) const {
  double Sum = 0;
  for (auto [R, Count] : zip(Roles, Split)) {
    Need N(R);
    double Within = N.Most - std::clamp(Count, N.Least, N.Most);
    double Beyond = N.Least - std::min(Count, N.Least);
    Sum += R.Groups * (Within * Within / (2 * (N.Most - N.Least)) + Beyond);
  }
  return Sum;
}

std::vector<Counts> Lister::run() {
  extend(Pool);
  sort(Found, [&](const Counts &A, const Counts &B) {
    return std::pair(getShortfall(A), A) < std::pair(getShortfall(B), B);
  });
  return std::move(Found);
}

std::vector<Counts> ptx::rankCounts(ArrayRef<Role> Roles, unsigned Budget) {
  if (Roles.size() > MaxRoles || any_of(Roles, [](const Role &R) {
        return R.Site && (R.Count < MinCount || R.Count > MaxCount ||
                          R.Count % RegisterUnit);
      }))
    return {};
  return Lister(Roles, Budget).run();
}
