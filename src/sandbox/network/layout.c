#include "sandbox/network/layout.h"

enum { NUMBER_BITS = 17 };

const struct range layout_ranges[LAYOUT_FAMILIES] = {
	{ ADDRESS_V4(198, 18, 0, 0), ADDRESS_BITS - NUMBER_BITS },
	{ { { 0x20, 0x01, 0x00, 0x02 } }, ADDRESS_BITS - NUMBER_BITS },
};

struct address layout_address(size_t family, uint32_t number)
{
	struct address address = layout_ranges[family].base;
	address.bytes[13] |= (uint8_t)(number >> 16 & 1);
	address.bytes[14] = (uint8_t)(number >> 8);
	address.bytes[15] = (uint8_t)number;
	return address;
}

uint32_t layout_number(struct address address)
{
	if (!range_has(layout_ranges[!address_is_v4(address)], address))
		return 0;
	return (address.bytes[13] & 1U) << 16 | (uint32_t)address.bytes[14] << 8 | address.bytes[15];
}
