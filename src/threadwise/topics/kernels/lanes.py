"""A value of 32 numbers, one a topic, that kernels keep in the processor's vector registers.

Numba's own vectoriser sends such a short row through memory at every token. LLVM splits these vectors to
fit any processor, and each lane's arithmetic is plain IEEE, so results are the same on all of them.
Lanes hold float32 or int32, and take `+ - * /` or `+ - ^ & | << >>` with lanes or a scalar on the right.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 32


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), LANES))


FLOAT_LANES, INT_LANES = _Lanes(types.float32), _Lanes(types.int32)
INDEXES = ir.VectorType(ir.IntType(32), LANES)


def padded(topics: int) -> int:
    """The width of a row that holds this many topics."""
    return -(-topics // LANES) * LANES


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any, lanes: _Lanes) -> Any:
    if kind == lanes:
        return value
    if isinstance(kind, _Lanes):
        return builder.sitofp(value, context.get_value_type(lanes))
    blank = context.get_value_type(lanes)(ir.Undefined)
    first = builder.insert_element(blank, context.cast(builder, value, kind, lanes.dtype), ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, INDEXES([0] * LANES))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, arguments[0])
    place = [context.cast(builder, arguments[n], signature.args[n], types.intp) for n in (1, 2)]
    pointer = cgutils.get_item_pointer(context, builder, kind, array, place)
    return builder.bitcast(pointer, context.get_value_type(_Lanes(kind.dtype)).as_pointer())


@intrinsic
def load(typing: Any, table: Any, row: Any, column: Any) -> Any:
    """`table[row, column:column + LANES]`, of a C-ordered table."""
    return _Lanes(table.dtype)(table, row, column), lambda *call: call[1].load(_address(*call), align=4)


@intrinsic
def store(typing: Any, table: Any, row: Any, column: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=4)

    return types.none(table, row, column, _Lanes(table.dtype)), build


@intrinsic
def prefetch(typing: Any, table: Any, row: Any, column: Any) -> Any:
    """Ask the processor to fetch what `load` will soon read, which is two cache lines."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        byte, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte, number, number, number])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        first = builder.bitcast(_address(context, builder, signature, arguments), byte)
        for offset in (0, 64):
            builder.call(fetch, [builder.gep(first, [number(offset)]), number(0), number(3), number(1)])

    return types.none(table, row, column), build


def _conversion(lanes: _Lanes) -> Any:
    @intrinsic
    def convert(typing: Any, value: Any) -> Any:
        return lanes(value), lambda context, builder, _, given: _as_lanes(
            context, builder, given[0], value, lanes
        )

    return convert


# From a scalar, which fills every lane; `floats` also converts integer lanes.
floats, ints = _conversion(FLOAT_LANES), _conversion(INT_LANES)


@intrinsic
def reinterpret(typing: Any, value: Any) -> Any:
    """The same bits, as the other kind of lanes."""
    other = INT_LANES if value == FLOAT_LANES else FLOAT_LANES
    return other(value), lambda context, builder, _, given: builder.bitcast(
        given[0], context.get_value_type(other)
    )


@intrinsic
def lane_numbers(typing: Any) -> Any:
    return INT_LANES(), lambda *call: INDEXES(list(range(LANES)))


@intrinsic
def only_lane(typing: Any, lane: Any) -> Any:
    """-1 in this lane, if there is such a lane, and 0 in the others."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wanted = _as_lanes(context, builder, arguments[0], lane, INT_LANES)
        return builder.sext(builder.icmp_signed("==", wanted, INDEXES(list(range(LANES)))), INDEXES)

    return INT_LANES(lane), build


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.icmp_signed(">", left, right), left, right)


def _pairwise(instructions: dict[_Lanes, Callable[..., Any]]) -> Any:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return instructions[left](
                builder, arguments[0], _as_lanes(context, builder, arguments[1], right, left)
            )

        return left(left, right), build

    return apply


def _reduction(lanes: _Lanes, instruction: Callable[..., Any]) -> Any:
    @intrinsic
    def reduce(typing: Any, value: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vector, width = arguments[0], LANES
            while width := width // 2:
                picks = ir.VectorType(ir.IntType(32), width)
                halves = (picks(list(range(start, start + width))) for start in (0, width))
                vector = instruction(
                    builder, *(builder.shuffle_vector(vector, vector, half) for half in halves)
                )
            return builder.extract_element(vector, ir.IntType(32)(0))

        return lanes.dtype(lanes), build

    return reduce


def _define(symbol: Callable[..., Any], instructions: dict[_Lanes, Callable[..., Any]]) -> None:
    apply = _pairwise(instructions)

    @overload(symbol, jit_options={"forceinline": True})
    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba wants the lambda's own signature.
        return (lambda left, right: apply(left, right)) if left in instructions else None


maximum = _pairwise({INT_LANES: _larger})
largest = _reduction(INT_LANES, _larger)
total = _reduction(FLOAT_LANES, ir.IRBuilder.fadd)
_define(operator.add, {FLOAT_LANES: ir.IRBuilder.fadd, INT_LANES: ir.IRBuilder.add})
_define(operator.sub, {FLOAT_LANES: ir.IRBuilder.fsub, INT_LANES: ir.IRBuilder.sub})
_define(operator.mul, {FLOAT_LANES: ir.IRBuilder.fmul})
_define(operator.truediv, {FLOAT_LANES: ir.IRBuilder.fdiv})
_define(operator.xor, {INT_LANES: ir.IRBuilder.xor})
_define(operator.and_, {INT_LANES: ir.IRBuilder.and_})
_define(operator.or_, {INT_LANES: ir.IRBuilder.or_})
_define(operator.lshift, {INT_LANES: ir.IRBuilder.shl})
_define(operator.rshift, {INT_LANES: ir.IRBuilder.ashr})
