import { resolve } from 'node:path';
import { grpcCodecOf } from '../../codecs/grpc/index.ts';
import { GrpcSettingError, type GrpcDescription, type GrpcSettings } from '../../codecs/grpc/settings.ts';
import { messageOf } from '../../model/errors.ts';
import type { Project } from '../project.ts';
import { readUserFile } from '../read-file.ts';

/** Reads the `.proto` files, and tries the settings on them while an error can still name its line. */
export function describeGrpc(
  { proto, ...meanings }: GrpcSettings,
  { folder, error }: Project,
): GrpcDescription {
  try {
    const paths = new Set(proto.map((path) => resolve(folder, path)));
    const description = {
      ...meanings,
      files: [...paths].map((path) => ({ path, text: readUserFile(path) })),
    };
    grpcCodecOf(description);
    return description;
  } catch (failure) {
    const setting = failure instanceof GrpcSettingError ? failure.path : ['proto'];
    throw error(['x-conan', 'grpc', ...setting], messageOf(failure));
  }
}
