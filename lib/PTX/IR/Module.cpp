//===- Module.cpp - PTX as the reader sees it -----------------------------===//

#include "Module.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilefit::ptx;

bool Statement::beginsWith(StringRef DottedQualifiers) const {
  StringRef Rest = DottedQualifiers;
  for (StringRef Qualifier : Qualifiers) {
    if (Rest.empty())
      break;
    if (!Rest.consume_front(".") || !Rest.consume_front(Qualifier))
      return false;
  }
  return Rest.empty();
}

const Attribute *Function::getAttribute(StringRef AttrName) const {
  const auto *It = find_if(
      Attributes, [&](const Attribute &A) { return A.Name == AttrName; });
  return It == Attributes.end() ? nullptr : It;
}

std::optional<uint64_t> Function::getProduct(StringRef AttrName) const {
  const Attribute *A = getAttribute(AttrName);
  if (!A || A->Values.empty())
    return std::nullopt;
  uint64_t Product = 1;
  for (uint64_t Value : A->Values)
    Product = SaturatingMultiply(Product, Value);
  return Product;
}
