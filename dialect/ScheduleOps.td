#ifndef TILE_SCHEDULE_OPS_TD
#define TILE_SCHEDULE_OPS_TD

include "dialect/Base.td"

def Tile_BlockIndexOp : Tile_Op<"block_index", [Pure]> {
  let summary = "which of the launch's blocks this is, and how many there are";
  let description = [{
    A block here is what runs one grid point at a time: a cluster where there are clusters, and a
    warp where points share a thread block.

    ```mlir
    %index, %count = tile.block_index
    ```
  }];
  let results = (outs I64:$index, I64:$count);
  let assemblyFormat = "attr-dict";
}

def Tile_ClusterRankOp : Tile_Op<"cluster_rank", [Pure]> {
  let summary = "which block of its cluster this is";
  let description = [{
    Only for blocks that are paired for multicast, each of which has a grid point of its own.

    ```mlir
    %rank = tile.cluster_rank
    ```
  }];
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict";
}

def Tile_FunnelOp : Tile_Op<"funnel", [Pure, AllTypesMatch<["low", "high", "result"]>]> {
  let summary = "an unaligned tile, from the two aligned ones that it overlaps";
  let description = [{
    Along `axis`, the tiles are runs of 16 bytes, each within one thread. A run of the result starts
    `shift` elements into that of `low`, and goes on into that of `high`.

    ```mlir
    %t = tile.funnel %low, %high by %shift axis 0 : tensor<4096xbf16, #layout>
    ```
  }];
  let arguments = (ins Tile_Tile:$low, Tile_Tile:$high, I64:$shift, I64Attr:$axis);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$low `,` $high `by` $shift `axis` $axis attr-dict `:` type($result)";
}

def Tile_RolesOp : Tile_Op<"roles", [NoTerminator, SingleBlock, HasParent<"KernelOp">]> {
  let summary = "splits the block's warps into producers and consumers";
  let description = [{
    The two regions run at once, and meet only at rings.

    ```mlir
    tile.roles producer {
    } consumer {
    }
    ```
  }];
  let regions = (region SizedRegion<1>:$producer, SizedRegion<1>:$consumer);
  let assemblyFormat = "attr-dict `producer` $producer `consumer` $consumer";
}

def Tile_BarrierOp : Tile_Op<"barrier"> {
  let summary = "orders the memory accesses of all threads of a role";
  let description = [{
    ```mlir
    tile.barrier
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Tile_TurnWaitOp : Tile_Op<"turn_wait"> {
  let summary = "waits until it is this warp group's turn";
  let description = [{
    One turn goes round the consumer's groups of four warps, starting with the first.

    ```mlir
    tile.turn_wait
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Tile_TurnPassOp : Tile_Op<"turn_pass"> {
  let summary = "hands the turn to the next warp group";
  let description = [{
    ```mlir
    tile.turn_pass
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Tile_RingOp : Tile_Op<"ring", [HasParent<"KernelOp">]> {
  let summary = "declares a ring";
  let description = [{
    Each slot holds one matrix of each of the `members` types. With `tma` the copy engine fills
    them, else the producer's threads do. The consumers may hold `min_depth` slots at once. `depth`,
    the number of slots, is chosen when shared memory is allocated. With `multicast`, a slot is free
    only once both blocks of the cluster have released it.

    ```mlir
    %ring = tile.ring [!tile.shared<128 x 64, bf16, inner 1, swizzle 128>] tma
    ```
  }];
  let arguments = (ins TypeArrayAttr:$members, UnitAttr:$tma,
                       DefaultValuedAttr<I64Attr, "1">:$min_depth, OptionalAttr<I64Attr>:$depth,
                       UnitAttr:$multicast);
  let results = (outs Tile_RingType:$result);
  let assemblyFormat = "$members (`tma` $tma^)? attr-dict";
}

class Tile_RingUseOp<string mnemonic, list<Trait> traits = []> : Tile_Op<mnemonic, traits> {
  let arguments = (ins Tile_RingType:$ring);
}

def Tile_RingFillOp : Tile_RingUseOp<"ring_fill", [NoTerminator, SingleBlock]> {
  let summary = "waits for a free slot, and starts the copies that fill it";
  let description = [{
    ```mlir
    tile.ring_fill %ring {
    ^bb0(%slot: !tile.shared<128 x 64, bf16, inner 1, swizzle 128>):
    }
    ```
  }];
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$ring attr-dict-with-keyword $region";
  let hasVerifier = 1;
}

def Tile_RingTakeOp : Tile_RingUseOp<"ring_take"> {
  let summary = "waits until the next slot is full";
  let description = [{
    ```mlir
    %a = tile.ring_take %ring : !tile.shared<128 x 64, bf16, inner 1, swizzle 128>
    ```
  }];
  let results = (outs Variadic<Tile_SharedType>:$results);
  let assemblyFormat = "$ring attr-dict `:` type($results)";
  let hasVerifier = 1;
}

def Tile_RingReleaseOp : Tile_RingUseOp<"ring_release"> {
  let summary = "frees the oldest slot that was taken";
  let description = [{
    ```mlir
    tile.ring_release %ring
    ```
  }];
  let assemblyFormat = "$ring attr-dict";
}

def Tile_ToSharedOp : Tile_Op<"to_shared", [MemoryEffects<[MemRead]>]> {
  let summary = "puts a tile in shared memory";
  let description = [{
    ```mlir
    %s = tile.to_shared %b : tensor<64x64xbf16> to <64 x 64, bf16, inner 0, swizzle 128>
    ```
  }];
  let arguments = (ins Tile_Tile:$source);
  let results = (outs Tile_SharedType:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
}

def Tile_FromSharedOp : Tile_Op<"from_shared", [MemoryEffects<[MemRead]>]> {
  let summary = "reads a tile from shared memory";
  let description = [{
    ```mlir
    %t = tile.from_shared %s : <64 x 64, bf16, inner 1, swizzle 128> to tensor<64x64xbf16>
    ```
  }];
  let arguments = (ins Tile_SharedType:$source);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
}

def Tile_TransposeSharedOp : Tile_Op<"transpose_shared", [Pure,
    TypesMatchWith<"gives the transposed type", "source", "result",
                   "::llvm::cast<::tile::SharedType>($_self).transposed()">]> {
  let summary = "the same memory, with its axes exchanged";
  let description = [{
    ```mlir
    %t = tile.transpose_shared %k : <128 x 64, bf16, inner 1, swizzle 128>
    ```
  }];
  let arguments = (ins Tile_SharedType:$source);
  let results = (outs Tile_SharedType:$result);
  let assemblyFormat = "$source attr-dict `:` type($source)";
}

def Tile_MmaUnit : I32EnumAttr<"MmaUnit", "what multiplies", [
  I32EnumAttrCase<"Wgmma", 0, "wgmma">, I32EnumAttrCase<"Sync", 1, "sync">,
  I32EnumAttrCase<"Fma", 2, "fma">]> {
  let cppNamespace = "::tile";
}

def Tile_MmaStartOp : Tile_Op<"mma_start"> {
  let summary = "a scheduled matrix product";
  let description = [{
    Sums `depth` terms, with the warps arranged `warps_m` by `warps_n`. With `promote`, the tensor
    core sums at most 128 before they are added up in f32. Otherwise `wgmma` is asynchronous: until
    a `tile.mma_wait`, the result may only go into another `tile.mma_start` as its accumulator, and
    the operands must stay in place.

    ```mlir
    %d = tile.mma_start wgmma %a, %b, %c {warps_m = 8, warps_n = 1, depth = 64}
        : (!a, !b, tensor<128x256xf32>) -> tensor<128x256xf32>
    ```
  }];
  let arguments = (ins Tile_MmaUnit:$unit, AnyTypeOf<[Tile_Tile, Tile_SharedType]>:$a,
                       Tile_SharedType:$b, Optional<Tile_Tile>:$acc, I64Attr:$warps_m,
                       I64Attr:$warps_n, I64Attr:$depth, UnitAttr:$promote);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $unit $a `,` $b (`,` $acc^)? attr-dict `:` functional-type(operands, results)
  }];
  let extraClassDeclaration = [{
    bool isAsynchronous() { return getUnit() == MmaUnit::Wgmma && !getPromote(); }
  }];
}

def Tile_MmaWaitOp : Tile_Op<"mma_wait", [
    RangedTypesMatchWith<"gives its operands back", "values", "results", "$_self">]> {
  let summary = "waits for products";
  let description = [{
    Waits until at most the `pending` latest `wgmma` products are unfinished. The results are the
    operands, now ready to be read.

    ```mlir
    %ready = tile.mma_wait pending 0 (%d) : tensor<128x256xf32>
    ```
  }];
  let arguments = (ins I64Attr:$pending, Variadic<Tile_Tile>:$values);
  let results = (outs Variadic<Tile_Tile>:$results);
  let assemblyFormat = "`pending` $pending (` ` `(` $values^ `)` `:` type($values))? attr-dict";
}

#endif
