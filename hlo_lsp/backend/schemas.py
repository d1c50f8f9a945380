"""Makes protobuf classes that have only the fields that we read. The other fields pass through unread."""

from typing import Any

from google.protobuf import descriptor_pb2, message_factory

# Each message's fields, with their numbers and types: `{"Module": {"ids": (5, "repeated int64")}}`.
Schema = dict[str, dict[str, tuple[int, str]]]

_Field = descriptor_pb2.FieldDescriptorProto


def classes(schema: Schema) -> dict[str, Any]:
    file = descriptor_pb2.FileDescriptorProto(name="schema.proto", syntax="proto3")
    for message_name, fields in schema.items():
        message = file.message_type.add(name=message_name)
        for name, (number, written) in fields.items():
            repeated, _, kind = written.rpartition(" ")
            label = _Field.LABEL_REPEATED if repeated else _Field.LABEL_OPTIONAL
            field = message.field.add(name=name, number=number, label=label)
            if kind in schema:
                field.type, field.type_name = _Field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = _Field.Type.Value(f"TYPE_{kind.upper()}")
    return dict(message_factory.GetMessages([file]))
