#include "textflag.h"

// func prefetch(memory []byte, offsets []int, span int)
TEXT ·prefetch(SB), NOSPLIT, $0-56
	MOVQ  memory_base+0(FP), AX
	MOVQ  offsets_base+24(FP), SI
	MOVQ  offsets_len+32(FP), CX
	MOVQ  span+48(FP), DX
	SHRQ  $1, DX
	TESTQ CX, CX
	JZ    done

next:
	MOVQ       (SI), BX
	ADDQ       AX, BX
	PREFETCHT0 (BX)
	PREFETCHT0 (BX)(DX*1)
	PREFETCHT0 (BX)(DX*2)
	ADDQ       $8, SI
	DECQ       CX
	JNZ        next

done:
	RET
