"""Runs a generated module on symbols, to tell without XLA whether two modules compute the same."""


def outcome(module):
    """The result, and the side effects in order."""
    effects = []
    arguments = [_symbol(parameter.shape, (parameter.number,)) for parameter in module.entry.parameters]
    return _run(module.entry, arguments, effects), effects


def _symbol(shape, path):
    if shape.is_tuple:
        return tuple(_symbol(element, (*path, n)) for n, element in enumerate(shape.elements))
    return 0 if shape.element_type == "s32" else hash(path)


def _run(computation, arguments, effects):
    values = {}
    for instruction in computation.instructions:
        operands = [values[operand] for operand in instruction.operands]
        is_parameter = instruction.opcode == "parameter"
        values[instruction] = (
            arguments[instruction.number] if is_parameter else _step(instruction, operands, effects)
        )
    return values[computation.root]


def _step(instruction, operands, effects):
    callees, is_count = instruction.callees, instruction.shape.element_type == "s32"
    match instruction.opcode:
        case "tuple":
            return tuple(operands)
        case "get-tuple-element":
            return operands[0][instruction.number]
        case "opt-barrier" | "copy":
            return operands[0]
        case "call" | "fusion":
            return _run(callees[0], operands, effects)
        case "conditional":
            branch = min(operands[0], len(callees) - 1)
            return _run(callees[branch], [operands[branch + 1]], effects)
        case "while":
            while _run(callees[1], operands, effects):
                operands = [_run(callees[0], operands, effects)]
            return operands[0]
        case "custom-call":
            effects.append((instruction.name, *operands))
            return ()
        case "compare":
            return operands[0] < operands[1]
        case "constant" if is_count:
            return int(instruction.literal)
        case "add" if is_count:
            return sum(operands)
    return hash((instruction.opcode, instruction.literal, *operands))
