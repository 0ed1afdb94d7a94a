#include "textflag.h"

// EVERY fills a register with one byte.
#define EVERY(byte, X) \
	MOVQ       $(byte*0x0101010101010101), AX \
	MOVQ       AX, X                          \
	PUNPCKLQDQ X, X

// SIXTEEN adds to AX the bits of the bytes that are a space, or at most 4 above a tab.
#define SIXTEEN(offset) \
	MOVOU    offset(SI), X0 \
	MOVO     X0, X1         \
	PCMPEQB  X4, X0         \
	PSUBB    X5, X1         \
	MOVO     X1, X2         \
	PMINUB   X6, X1         \
	PCMPEQB  X2, X1         \
	POR      X1, X0         \
	PMOVMSKB X0, BX         \
	SHLQ     $offset, BX    \
	ORQ      BX, AX

// func mask64(start *byte) uint64
TEXT ·mask64(SB), NOSPLIT, $0-16
	MOVQ start+0(FP), SI
	EVERY(0x20, X4)
	EVERY(0x09, X5)
	EVERY(0x04, X6)
	XORQ AX, AX
	SIXTEEN(0)
	SIXTEEN(16)
	SIXTEEN(32)
	SIXTEEN(48)
	MOVQ AX, ret+8(FP)
	RET
